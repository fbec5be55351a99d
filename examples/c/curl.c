/* Calls an API with libcurl 7.83 or later, and answers a 401 with one retry and a new token. */
#include <aztoken.h>
#include <curl/curl.h>
#include <stdio.h>
#include <stdlib.h>

static void report(aztoken_error *error) {
    fprintf(stderr, "%s\nhint: %s\n", aztoken_error_message(error), aztoken_error_hint(error));
    aztoken_error_free(error);
}

/* Joins the reply's WWW-Authenticate headers, as many as fit. */
static void read_challenges(CURL *curl, char *joined, size_t size) {
    struct curl_header *header;
    size_t length = 0;
    for (size_t i = 0; length < size; i++) {
        if (curl_easy_header(curl, "WWW-Authenticate", i, CURLH_HEADER, -1, &header) != CURLHE_OK) break;
        length += (size_t)snprintf(joined + length, size - length, "%s, ", header->value);
    }
}

/* Writes the reply to stdout, and says whether that worked. */
static bool call(CURL *curl, const aztoken_credential *credential, const aztoken_request *request,
                 bool may_retry) {
    /* Ask before every request, and keep no token: the library does that. */
    aztoken_token *token = NULL;
    aztoken_error *error = NULL;
    if (aztoken_credential_request_token(credential, request, &token, &error) != AZTOKEN_OK) {
        report(error);
        return false;
    }

    long status = 0;
    curl_easy_setopt(curl, CURLOPT_XOAUTH2_BEARER, aztoken_token_value(token));
    CURLcode code = curl_easy_perform(curl);
    curl_easy_getinfo(curl, CURLINFO_RESPONSE_CODE, &status);

    bool succeeded = code == CURLE_OK;
    if (status == 401 && may_retry) {
        char challenges[8192] = "";
        read_challenges(curl, challenges, sizeof challenges);
        aztoken_request *retry = NULL;
        if (aztoken_credential_answer_challenge(credential, request, aztoken_token_value(token),
                                                challenges, NULL, &retry, &error) == AZTOKEN_OK) {
            succeeded = call(curl, credential, retry, false);
        } else {
            report(error);
        }
        aztoken_request_free(retry);
    } else if (!succeeded) {
        fprintf(stderr, "%s (status %ld)\n", curl_easy_strerror(code), status);
    }
    aztoken_token_free(token);
    return succeeded;
}

int main(int argc, char **argv) {
    if (argc != 3) {
        fputs("usage: curl SCOPE HTTPS_URL\n", stderr);
        return 2;
    }
    const char *scope = argv[1];
    aztoken_credential *credential = NULL;
    aztoken_request *request = NULL;
    aztoken_error *error = NULL;
    if (aztoken_credential_new("{\"use_environment\": true}", &credential, &error) != AZTOKEN_OK ||
        aztoken_request_new(&scope, 1, &request, &error) != AZTOKEN_OK) {
        report(error);
        aztoken_credential_free(credential);
        return 1;
    }

    aztoken_request_set_enable_cae(request, true, NULL); /* call() answers claims challenges */

    bool succeeded = false;
    CURL *curl = curl_global_init(CURL_GLOBAL_DEFAULT) == CURLE_OK ? curl_easy_init() : NULL;
    if (curl) {
        const char *ca_file = getenv("CURL_CA_BUNDLE");
        if (ca_file) curl_easy_setopt(curl, CURLOPT_CAINFO, ca_file);
        curl_easy_setopt(curl, CURLOPT_URL, argv[2]);
        curl_easy_setopt(curl, CURLOPT_HTTPAUTH, CURLAUTH_BEARER);
        curl_easy_setopt(curl, CURLOPT_FAILONERROR, 1L); /* keeps a refusal's body off stdout */
        curl_easy_setopt(curl, CURLOPT_TIMEOUT, 30L);
        succeeded = call(curl, credential, request, true);
    } else {
        fputs("cannot start libcurl\n", stderr);
    }

    curl_easy_cleanup(curl);
    curl_global_cleanup();
    aztoken_request_free(request);
    aztoken_credential_free(credential);
    return succeeded ? 0 : 1;
}
