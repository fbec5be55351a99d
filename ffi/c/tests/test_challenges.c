#include "support.h"

#define OTHER_TENANT "7e4a4700-0000-4000-8000-0000000000f1"

static void claims_are_sent_and_replace_the_refused_token(void) {
  aztoken_credential *credential = new_credential(NULL, NULL);
  aztoken_request *request = new_request(SCOPE), *retry;
  aztoken_token *refused = get_token(credential, SCOPE), *fresh;
  /* The claims are {"revoked":1}. */
  const char *header = "Basic realm=\"\xff\", Bearer error=\"insufficient_claims\", "
                       "claims=\"eyJyZXZva2VkIjoxfQ==\"";
  OK(aztoken_credential_answer_challenge(credential, request, aztoken_token_value(refused), header,
                                         NULL, &retry, &error));
  OK(aztoken_credential_request_token(credential, retry, &fresh, &error));
  CHECK(strstr(control("requests", "{}"), "revoked"));
  aztoken_token *cached = get_token(credential, SCOPE);
  SAME(aztoken_token_value(cached), aztoken_token_value(fresh));
  CHECK(strcmp(aztoken_token_value(cached), aztoken_token_value(refused)) != 0);
  aztoken_token_free(cached);
  aztoken_token_free(fresh);
  aztoken_token_free(refused);
  aztoken_request_free(retry);
  aztoken_request_free(request);
  aztoken_credential_free(credential);
}

static void a_foreign_or_missing_challenge_gives_no_scope(void) {
  aztoken_credential *credential = new_credential(NULL, NULL);
  aztoken_request *request, *retry;
  OK(aztoken_request_new(NULL, 0, &request, &error));
  GIVES(AZTOKEN_PROTOCOL, "host",
        aztoken_credential_answer_challenge(credential, request, NULL,
                                            "Bearer resource=https://vault.test", "other.test",
                                            &retry, &error));
  GIVES(AZTOKEN_PROTOCOL, "no Bearer",
        aztoken_credential_answer_challenge(credential, request, NULL, NULL, NULL, &retry, &error));
  aztoken_request_free(request);
  aztoken_credential_free(credential);
}

static void the_auxiliary_header_has_the_additional_tenants(void) {
  control("add_app", "{\"tenant_id\": \"" OTHER_TENANT "\", \"client_id\": \"%s\"}",
          emulator("client_id"));
  aztoken_settings *settings = new_settings();
  aztoken_credential *credential;
  OK(aztoken_settings_set(settings, "additional_tenants", OTHER_TENANT, &error));
  OK(aztoken_credential_from_settings(NULL, settings, &credential, &error));
  aztoken_request *request = new_request(SCOPE);
  size_t size = 0;
  GIVES(AZTOKEN_BUFFER_TOO_SMALL, "needed",
        aztoken_credential_auxiliary_header(credential, request, NULL, 0, NULL, 0, &size, &error));
  char *value = malloc(size);
  const char *tenants[] = {OTHER_TENANT};
  OK(aztoken_credential_auxiliary_header(credential, request, tenants, 1, value, size, NULL,
                                         &error));
  CHECK(strncmp(value, "Bearer ", 7) == 0);
  CHECK(strstr(control("verify_token", "{\"token\": \"%s\"}", value + 7), OTHER_TENANT));
  free(value);
  aztoken_request_free(request);
  aztoken_credential_free(credential);
  aztoken_settings_free(settings);
}

int main(void) {
  RUN(claims_are_sent_and_replace_the_refused_token);
  RUN(a_foreign_or_missing_challenge_gives_no_scope);
  RUN(the_auxiliary_header_has_the_additional_tenants);
}
