#include "support.h"

#define COUNT(array) (sizeof array / sizeof *array)

/* Takes the settings, and points them at the emulator. */
static void gets_a_token(aztoken_settings *settings) {
  aztoken_credential *credential;
  OK(aztoken_settings_set(settings, "authority_host", emulator("http_url"), &error));
  OK(aztoken_credential_from_settings(NULL, settings, &credential, &error));
  aztoken_token *token = get_token(credential, SCOPE);
  char client_id[64];
  strcpy(client_id, emulator("client_id"));
  CHECK(strstr(control("verify_token", "{\"token\": \"%s\"}", aztoken_token_value(token)),
               client_id));
  aztoken_token_free(token);
  aztoken_credential_free(credential);
  aztoken_settings_free(settings);
}

static void a_file_gives_the_chosen_identity_and_is_read_once(void) {
  char path[] = "/tmp/aztoken-config-XXXXXX";
  FILE *file = fdopen(mkstemp(path), "w");
  fprintf(file, "[{\"displayName\": \"other\", \"appId\": \"a\"}, {\"displayName\": \"ours\"");
  fprintf(file, ", \"appId\": \"%s\"", emulator("client_id"));
  fprintf(file, ", \"tenant\": \"%s\"", emulator("tenant_id"));
  fprintf(file, ", \"password\": \"%s\"}]", emulator("client_secret"));
  fclose(file);
  aztoken_settings *settings;
  GIVES(AZTOKEN_CONFIG, "2 identities", aztoken_settings_from_file(path, NULL, &settings, &error));
  OK(aztoken_settings_from_file(path, "ours", &settings, &error));
  unlink(path);
  gets_a_token(settings);
}

static void a_secrets_keys_give_a_token(void) {
  const char *fields[] = {"tenant_id", "client_id", "client_secret"};
  const char *names[] = {"tenantID", "clientID", "clientSecret"};
  char values[COUNT(fields)][128];
  aztoken_secret_entry keys[COUNT(fields)];
  for (size_t i = 0; i < COUNT(keys); i++) {
    strcpy(values[i], emulator(fields[i]));
    keys[i] = (aztoken_secret_entry){names[i], values[i], strlen(values[i])};
  }
  aztoken_settings *settings;
  OK(aztoken_settings_from_keys(keys, COUNT(keys), NULL, NULL, 0, &settings, &error));
  gets_a_token(settings);
}

static void a_tenants_document_names_a_file_only_if_allowed(void) {
  const char *data = "{\"client_secret_file\": \"secret.txt\"}", *allow[] = {"client_secret_file"};
  aztoken_settings *settings;
  GIVES(AZTOKEN_CONFIG, "client_secret_file",
        aztoken_settings_from_data(data, strlen(data), NULL, NULL, 0, &settings, &error));
  OK(aztoken_settings_from_data(data, strlen(data), NULL, allow, 1, &settings, &error));
  aztoken_settings_free(settings);
}

static void a_null_is_named(void) {
  aztoken_settings *settings;
  aztoken_secret_entry key = {"clientID", NULL, 1};
  const char *allow[] = {NULL};
  GIVES(AZTOKEN_NULL_ARGUMENT, "path", aztoken_settings_from_file(NULL, NULL, &settings, &error));
  GIVES(AZTOKEN_NULL_ARGUMENT, "data",
        aztoken_settings_from_data(NULL, 1, NULL, NULL, 0, &settings, &error));
  GIVES(AZTOKEN_NULL_ARGUMENT, "allow[0]",
        aztoken_settings_from_data("{}", 2, NULL, allow, 1, &settings, &error));
  GIVES(AZTOKEN_NULL_ARGUMENT, "keys[0].value",
        aztoken_settings_from_keys(&key, 1, NULL, NULL, 0, &settings, &error));
}

int main(void) {
  RUN(a_file_gives_the_chosen_identity_and_is_read_once);
  RUN(a_secrets_keys_give_a_token);
  RUN(a_tenants_document_names_a_file_only_if_allowed);
  RUN(a_null_is_named);
}
