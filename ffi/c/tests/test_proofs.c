#include "support.h"

#include <semaphore.h>
#include <stdatomic.h>

/* Made for this test, and valid for a century. Its key was not kept. */
static const char certificate[] =
    "-----BEGIN CERTIFICATE-----\n"
    "MIIDBTCCAe2gAwIBAgIUND5qNQHK/LtjUeNALdsIJFtTT7EwDQYJKoZIhvcNAQEL\n"
    "BQAwETEPMA0GA1UEAwwGc2lnbmVyMCAXDTI2MTIyNTEwNDg0OFoYDzIxMjYxMjAx\n"
    "MTA0ODQ4WjARMQ8wDQYDVQQDDAZzaWduZXIwggEiMA0GCSqGSIb3DQEBAQUAA4IB\n"
    "DwAwggEKAoIBAQDZ5aWdKKZrXszZTha0Xwh3brSoquDBGvFU2r3kuMSeFNsZt7f0\n"
    "9tayz/IGKXodb1aBn4QxFn2qT7w60AAEOo2xR6DOPo+zrJUpXonxDdfuhRZGSkax\n"
    "a2CIXo2cTqVFXWOd8PPfphBS6phkxvHcrizyN8Z0earYrMi3SqMKq8GaEiGcNTf7\n"
    "4lVbXbpm8xWA9BAhxgS1TfIVrDaVk8UR6yKIr4jYoE2444JKm4rjBG16mJITUH/H\n"
    "Nie7CcqxiBlmSwna38cU3KWtk3ssBj06gJVWPp9uCUxZrq7a1qPkfStNKXnAVPP7\n"
    "XmO77qpTfTlkG/nenfxA7dqAi2PeO1nNNPCXAgMBAAGjUzBRMB0GA1UdDgQWBBQ2\n"
    "3oeDuE/S8jspHOWOmg33yKUH0TAfBgNVHSMEGDAWgBQ23oeDuE/S8jspHOWOmg33\n"
    "yKUH0TAPBgNVHRMBAf8EBTADAQH/MA0GCSqGSIb3DQEBCwUAA4IBAQCvjVfGg4/s\n"
    "oMGr8BkKeAxfkTCXqT/ZndwjlwSmpcbx2evBbyPjRuosR6UsV6nJVhuAPbUVIZgx\n"
    "KAoTpRskNf+t4kpyfWwZp6Kv3EPeZDyw0ynxcc1r9gITNqi2uFJxTJ73U31z9kN9\n"
    "DtRv8fR/Ty0MUBWs39Y2H8QeKAMcdr4dprwXXKdHneepEr+1FmZbspPKoNrvO5Ur\n"
    "vHKf+ivaRIuuuU9zNWVapMGUcGGx17gvpLbs70BNs51Tio9pCviWOcKXho1BcjlM\n"
    "V6/B977J0PIyaiTs277XKqCFRCmVK+ZaoTdANMI3mJPI4VIDFEWGOmxy0zlBJMlP\n"
    "Qf8/clMziz3E\n"
    "-----END CERTIFICATE-----\n";

static sem_t released, entered, may_return;
static atomic_int calls;
static char assertion[4096];

static void release(void *userdata) {
  CHECK(userdata == &calls);
  sem_post(&released);
}

static aztoken_settings *without_a_secret(void) {
  const char *fields[] = {"tenant_id", "client_id"};
  aztoken_settings *settings;
  calls = 0;
  OK(aztoken_settings_new("{\"proxy\": \"none\"}", &settings, &error));
  OK(aztoken_settings_set(settings, "authority_host", emulator("http_url"), &error));
  for (size_t i = 0; i < 2; i++) {
    OK(aztoken_settings_set(settings, fields[i], emulator(fields[i]), &error));
  }
  return settings;
}

/* Frees the settings. */
static aztoken_credential *finish(aztoken_settings *settings, const aztoken_client_options *options) {
  aztoken_client *client;
  aztoken_credential *credential;
  OK(aztoken_client_new(options, &client, &error));
  OK(aztoken_credential_from_settings(client, settings, &credential, &error));
  aztoken_client_free(client);
  aztoken_settings_free(settings);
  return credential;
}

static uint32_t give_assertion(void *count, const char *audience, uint32_t timeout_millis,
                               aztoken_proof *proof) {
  SAME(audience, "api://AzureADTokenExchange");
  CHECK(timeout_millis > 0);
  ++*(atomic_int *)count;
  GIVES(AZTOKEN_NULL_ARGUMENT, "bytes", aztoken_proof_set(proof, NULL, 1, &error));
  OK(aztoken_proof_set(proof, assertion, strlen(assertion), &error));
  return AZTOKEN_OK;
}

static void every_exchange_asks_for_an_assertion(void) {
  aztoken_settings *settings = without_a_secret();
  OK(aztoken_settings_set_assertion_callback(settings, give_assertion, &calls, release, &error));
  aztoken_credential *credential = finish(settings, NULL);
  aztoken_token_free(get_token(credential, SCOPE));
  aztoken_token_free(get_token(credential, SCOPE));
  aztoken_token_free(get_token(credential, "api://b/.default"));
  CHECK(calls == 2 && request_count() == 2 && sem_trywait(&released) != 0);
  aztoken_credential_free(credential);
  CHECK(sem_wait(&released) == 0);
}

static uint32_t give_slowly(void *count, const char *audience, uint32_t timeout_millis,
                            aztoken_proof *proof) {
  CHECK(sem_post(&entered) == 0 && sem_wait(&may_return) == 0 && sem_trywait(&released) != 0);
  return give_assertion(count, audience, timeout_millis, proof);
}

static void userdata_outlives_the_credential_while_its_callback_runs(void) {
  aztoken_settings *settings = without_a_secret();
  aztoken_request *request = new_request(SCOPE);
  aztoken_queue *queue;
  aztoken_token *token;
  uint64_t id;
  OK(aztoken_settings_set_assertion_callback(settings, give_slowly, &calls, release, &error));
  aztoken_credential *credential = finish(settings, NULL);
  OK(aztoken_queue_new(&queue, &error));
  OK(aztoken_queue_submit(queue, 1, credential, request, &error));
  CHECK(aztoken_queue_next(queue, 0, &id, &token, NULL) == AZTOKEN_EMPTY);
  CHECK(sem_wait(&entered) == 0);
  aztoken_queue_free(queue);
  aztoken_request_free(request);
  aztoken_credential_free(credential);
  CHECK(sem_trywait(&released) != 0 && sem_post(&may_return) == 0);
  CHECK(sem_wait(&released) == 0 && calls == 1);
}

static atomic_uint_fast64_t now_millis = 1800000000000;

static uint64_t read_clock(void *clock) { return *(atomic_uint_fast64_t *)clock; }

/* Builds a credential, gets its token and frees it. */
static aztoken_token *get_once(aztoken_client *client, aztoken_assertion_callback callback,
                               aztoken_release_callback on_release, const char *key) {
  aztoken_settings *settings = without_a_secret();
  aztoken_credential *credential;
  GIVES(AZTOKEN_NULL_ARGUMENT, "key", aztoken_settings_set_callback_key(settings, NULL, &error));
  OK(aztoken_settings_set_callback_key(settings, key, &error));
  OK(aztoken_settings_set_assertion_callback(settings, callback, &calls, on_release, &error));
  OK(aztoken_credential_from_settings(client, settings, &credential, &error));
  aztoken_settings_free(settings);
  aztoken_token *token = get_token(credential, SCOPE);
  aztoken_credential_free(credential);
  return token;
}

/* Frees `other`. */
static bool is_same_token(const aztoken_token *token, aztoken_token *other) {
  bool is_same = strcmp(aztoken_token_value(token), aztoken_token_value(other)) == 0;
  aztoken_token_free(other);
  return is_same;
}

static void a_key_shares_tokens_and_a_refresh_outlives_its_credential(void) {
  aztoken_client_options *options;
  aztoken_client *client;
  uint64_t fetches, failures;
  OK(aztoken_client_options_new(&options, &error));
  OK(aztoken_client_options_set_clock(options, read_clock, read_clock, &now_millis, NULL, &error));
  OK(aztoken_client_new(options, &client, &error));
  aztoken_token *first = get_once(client, give_assertion, NULL, "a");
  CHECK(is_same_token(first, get_once(client, give_assertion, NULL, "a")) && calls == 0);
  CHECK(!is_same_token(first, get_once(client, give_assertion, NULL, "b")));

  now_millis += 1801 * 1000;
  CHECK(is_same_token(first, get_once(client, give_slowly, release, "a")));
  CHECK(sem_wait(&entered) == 0 && sem_post(&may_return) == 0 && sem_wait(&released) == 0);
  aztoken_client_settle(client);
  CHECK(!is_same_token(first, get_once(client, give_assertion, NULL, "a")) && calls == 0);
  OK(aztoken_client_stat(client, AZTOKEN_STAT_FETCHES, &fetches, &error));
  OK(aztoken_client_stat(client, AZTOKEN_STAT_FAILURES, &failures, &error));
  CHECK(fetches == 3 && failures == 0);
  aztoken_token_free(first);
  aztoken_client_free(client);
  aztoken_client_options_free(options);
}

struct failure {
  uint32_t returned;
  const char *proof, *message;
  aztoken_result code;
  const char *words;
};

static uint32_t fail(void *userdata, const char *audience, uint32_t timeout_millis,
                     aztoken_proof *proof) {
  const struct failure *failure = userdata;
  (void)audience, (void)timeout_millis;
  OK(aztoken_proof_set(proof, failure->proof, strlen(failure->proof), &error));
  if (failure->message) OK(aztoken_proof_explain(proof, failure->message, "unlock it", &error));
  return failure->returned;
}

static void a_failing_callback_gives_its_error_and_sends_nothing(void) {
  static struct failure failures[] = {
      {AZTOKEN_INTERACTION_REQUIRED, "", "it is locked", AZTOKEN_INTERACTION_REQUIRED, "locked"},
      {12345, "a.b.c", NULL, AZTOKEN_UNAVAILABLE, "callback returned 12345"},
      {AZTOKEN_OK, "", NULL, AZTOKEN_CONFIG, "set no proof"},
      {AZTOKEN_OK, "\xff", NULL, AZTOKEN_CONFIG, "not UTF-8"},
  };
  int before = request_count();
  for (size_t i = 0; i < sizeof failures / sizeof *failures; i++) {
    aztoken_settings *settings = without_a_secret();
    aztoken_token *token;
    OK(aztoken_settings_set_assertion_callback(settings, fail, &failures[i], NULL, &error));
    aztoken_credential *credential = finish(settings, NULL);
    GIVES(failures[i].code, failures[i].words,
          aztoken_credential_get_token(credential, SCOPE, &token, &error));
    aztoken_credential_free(credential);
  }
  CHECK(request_count() == before);
}

static char expected_field[4096];
static uint32_t expected_scheme;

static uint32_t sign(void *count, uint32_t scheme, const uint8_t *message, size_t length,
                     aztoken_proof *proof) {
  CHECK(scheme == expected_scheme && memchr(message, '.', length));
  ++*(atomic_int *)count;
  snprintf(expected_field, sizeof expected_field, "&client_assertion=%.*s.-_8A&", (int)length,
           (const char *)message);
  OK(aztoken_proof_set(proof, "\xfb\xff\0", 3, &error));
  return AZTOKEN_OK;
}

static uint32_t expect_signed(void *userdata, const aztoken_http_request *request,
                              aztoken_http_response *response) {
  const char body[] = "{\"expires_in\": 3600, \"access_token\": \"signed\"}";
  CHECK(!userdata && calls == 1 && strstr(aztoken_http_request_body(request), expected_field));
  OK(aztoken_http_response_set(response, 200, body, strlen(body), &error));
  return AZTOKEN_OK;
}

static void sign_for(const char *tenant, uint32_t scheme) {
  aztoken_settings *settings = without_a_secret();
  aztoken_client_options *options;
  expected_scheme = scheme;
  OK(aztoken_client_options_new(&options, &error));
  OK(aztoken_client_options_set_transport(options, expect_signed, NULL, NULL, &error));
  OK(aztoken_settings_set_signer(settings, sign, &calls, release, &error));
  OK(aztoken_settings_set(settings, "certificate", certificate, &error));
  OK(aztoken_settings_set(settings, "tenant_id", tenant, &error));
  aztoken_credential *credential = finish(settings, options);
  aztoken_token *token = get_token(credential, SCOPE);
  SAME(aztoken_token_value(token), "signed");
  aztoken_token_free(token);
  aztoken_credential_free(credential);
  aztoken_client_options_free(options);
  CHECK(sem_wait(&released) == 0);
}

static void a_signers_bytes_complete_the_assertion(void) {
  sign_for("contoso.example", AZTOKEN_SIGNATURE_PS256);
  sign_for("adfs", AZTOKEN_SIGNATURE_RS256);
}

static void userdata_is_released_when_replaced_and_not_when_refused(void) {
  aztoken_settings *settings = without_a_secret();
  GIVES(AZTOKEN_NULL_ARGUMENT, "signer",
        aztoken_settings_set_signer(settings, NULL, &calls, release, &error));
  GIVES(AZTOKEN_NULL_ARGUMENT, "settings",
        aztoken_settings_set_assertion_callback(NULL, give_assertion, &calls, release, &error));
  OK(aztoken_settings_set_signer(settings, sign, &calls, release, &error));
  CHECK(sem_trywait(&released) != 0);
  OK(aztoken_settings_set_signer(settings, sign, NULL, NULL, &error));
  CHECK(sem_trywait(&released) == 0);
  aztoken_settings_free(settings);
  CHECK(sem_trywait(&released) != 0);
}

static uint32_t show(void *count, const char *url, const char *user_code) {
  CHECK(strstr(url, "/devicelogin") && strlen(user_code) == 8);
  ++*(atomic_int *)count;
  return AZTOKEN_OK;
}

static void one_prompt_serves_every_scope(void) {
  aztoken_settings *settings = without_a_secret();
  OK(aztoken_settings_set(settings, "source", "device_code", &error));
  OK(aztoken_settings_set_prompt(settings, show, &calls, release, &error));
  aztoken_credential *credential = finish(settings, NULL);
  aztoken_token_free(get_token(credential, SCOPE));
  aztoken_token_free(get_token(credential, "api://b/user_impersonation"));
  CHECK(calls == 1 && sem_trywait(&released) != 0);
  aztoken_credential_free(credential);
  CHECK(sem_wait(&released) == 0);
}

static void a_credential_stays_with_the_person_who_signed_in(void) {
  aztoken_settings *settings = without_a_secret();
  aztoken_token *token;
  OK(aztoken_settings_set(settings, "source", "device_code", &error));
  OK(aztoken_settings_set_prompt(settings, show, &calls, NULL, &error));
  aztoken_credential *credential = finish(settings, NULL);
  aztoken_token *first = get_token(credential, SCOPE);
  control("revoke_refresh_tokens", "{}");
  control("set_user", "{\"name\": \"bob@contoso.example\"}");
  GIVES(AZTOKEN_CONFIG, "bob@contoso.example",
        aztoken_credential_get_token(credential, "api://b/.default", &token, &error));
  token = get_token(credential, SCOPE);
  SAME(aztoken_token_value(token), aztoken_token_value(first));
  aztoken_token_free(token);
  aztoken_token_free(first);
  aztoken_credential_free(credential);
}

int main(void) {
  CHECK(sem_init(&released, 0, 0) == 0 && sem_init(&entered, 0, 0) == 0);
  CHECK(sem_init(&may_return, 0, 0) == 0);
  const char *body = strstr(control("mint_assertion", "{}"), "\r\n\r\n");
  CHECK(body && sscanf(body, " \"%4095[^\"]", assertion) == 1);
  RUN(every_exchange_asks_for_an_assertion);
  RUN(a_failing_callback_gives_its_error_and_sends_nothing);
  RUN(one_prompt_serves_every_scope);
  RUN(a_credential_stays_with_the_person_who_signed_in);
  RUN(a_signers_bytes_complete_the_assertion);
  RUN(userdata_is_released_when_replaced_and_not_when_refused);
  RUN(a_key_shares_tokens_and_a_refresh_outlives_its_credential);
  RUN(userdata_outlives_the_credential_while_its_callback_runs);
}
