/* Calls an API with libcurl, and tries once more with a new token if the first is refused. */
#include <aztoken.h>
#include <curl/curl.h>
#include <stdio.h>
#include <stdlib.h>

static void report(aztoken_error *error) {
    fprintf(stderr, "%s\nhint: %s\n", aztoken_error_message(error), aztoken_error_hint(error));
    aztoken_error_free(error);
}

/* Writes the reply to stdout, and says whether that worked. */
static bool call(CURL *curl, const aztoken_credential *credential, const char *scope) {
    for (bool may_retry = true;; may_retry = false) {
        /* Ask before every request, and keep no token: the library does that. */
        aztoken_token *token = NULL;
        aztoken_error *error = NULL;
        if (aztoken_credential_get_token(credential, scope, &token, &error) != AZTOKEN_OK) {
            report(error);
            return false;
        }

        long status = 0;
        curl_easy_setopt(curl, CURLOPT_XOAUTH2_BEARER, aztoken_token_value(token));
        CURLcode code = curl_easy_perform(curl);
        curl_easy_getinfo(curl, CURLINFO_RESPONSE_CODE, &status);

        bool retry = status == 401 && may_retry;
        if (retry) aztoken_credential_invalidate(credential, aztoken_token_value(token), NULL, NULL);
        aztoken_token_free(token);
        if (retry) continue;

        if (code != CURLE_OK) fprintf(stderr, "%s (status %ld)\n", curl_easy_strerror(code), status);
        return code == CURLE_OK;
    }
}

int main(int argc, char **argv) {
    if (argc != 3) {
        fputs("usage: curl SCOPE HTTPS_URL\n", stderr);
        return 2;
    }
    aztoken_credential *credential = NULL;
    aztoken_error *error = NULL;
    if (aztoken_credential_new("{\"use_environment\": true}", &credential, &error) != AZTOKEN_OK) {
        report(error);
        return 1;
    }

    bool succeeded = false;
    CURL *curl = curl_global_init(CURL_GLOBAL_DEFAULT) == CURLE_OK ? curl_easy_init() : NULL;
    if (curl) {
        const char *ca_file = getenv("CURL_CA_BUNDLE");
        if (ca_file) curl_easy_setopt(curl, CURLOPT_CAINFO, ca_file);
        curl_easy_setopt(curl, CURLOPT_URL, argv[2]);
        curl_easy_setopt(curl, CURLOPT_HTTPAUTH, CURLAUTH_BEARER);
        curl_easy_setopt(curl, CURLOPT_FAILONERROR, 1L); /* keeps a refusal's body off stdout */
        curl_easy_setopt(curl, CURLOPT_TIMEOUT, 30L);
        succeeded = call(curl, credential, argv[1]);
    } else {
        fputs("cannot start libcurl\n", stderr);
    }

    curl_easy_cleanup(curl);
    curl_global_cleanup();
    aztoken_credential_free(credential);
    return succeeded ? 0 : 1;
}
