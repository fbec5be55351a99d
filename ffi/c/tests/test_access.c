#include "support.h"

static aztoken_session *session;

static void submit(uint64_t id, const char *operation, const char *args) {
  static const char *const settings[][2] = {{"metadata_host", "http_url"},
                                            {"tenant_id", "tenant_id"},
                                            {"client_id", "client_id"},
                                            {"client_secret", "client_secret"}};
  char json[4096];
  int length =
      sprintf(json, "{\"op\":\"%s\",\"args\":%s,\"settings\":{\"proxy\":\"none\"", operation, args);
  for (size_t i = 0; i < sizeof settings / sizeof *settings; i++) {
    length += sprintf(json + length, ",\"%s\":\"%s\"", settings[i][0], emulator(settings[i][1]));
  }
  strcpy(json + length, "}}");
  OK(aztoken_session_submit(session, id, json, &error));
}

/* Only log records may come before the message that holds `words`. */
static void expect(const char *words) {
  for (bool found = false; !found;) {
    char *message;
    OK(aztoken_session_next(session, PATIENCE_MILLIS, &message, &error));
    found = strstr(message, words);
    check(found || strstr(message, "\"type\":\"log\""), message, __FILE__, __LINE__);
    aztoken_session_message_free(message);
  }
}

static void a_group_is_made_once(void) {
  submit(1, "group_ensure", "{\"name\":\"team\"}");
  expect("\"id\":1,\"value\":{\"outcome\":\"created\",\"id\":\"");
  submit(2, "group_ensure", "{\"name\":\"team\"}");
  expect("\"id\":2,\"value\":{\"outcome\":\"unchanged\",\"id\":\"");
}

static void a_wait_for_replication_is_logged_and_can_be_cancelled(void) {
  OK(aztoken_session_submit(session, 3, "{\"op\":\"log\",\"args\":{\"level\":\"info\"}}", &error));
  expect("\"id\":3,\"value\":{}");
  control("set_principal_lag", "{\"requests\": 1000}");
  char args[1024];
  sprintf(args, "{\"scope\":\"%s\",\"role\":\"Reader\",\"group\":\"team\"}",
          emulator("cluster_id"));
  submit(4, "role_assign", args);
  expect("replicat");
  OK(aztoken_session_cancel(session, 4, &error));
  expect("\"id\":4,\"error\":{\"kind\":\"cancelled\"");
}

int main(void) {
  OK(aztoken_session_new(&session, &error));
  RUN(a_group_is_made_once);
  RUN(a_wait_for_replication_is_logged_and_can_be_cancelled);
  aztoken_session_free(session);
  return 0;
}
