#include "support.h"

/* It logs its choice, and sends nothing. */
#define DESCRIBE                                                                                   \
  "{\"op\":\"describe\",\"settings\":{\"tenant_id\":\"t\",\"client_id\":\"c\","                    \
  "\"client_secret\":\"s\"}}"

static aztoken_session *session;
static char *message;
static int heard;

static void expect(const char *words) {
  OK(aztoken_session_next(session, PATIENCE_MILLIS, &message, &error));
  check(strstr(message, words), message, __FILE__, __LINE__);
  aztoken_session_message_free(message);
}

static void count(void *userdata, uint32_t level, const char *text) {
  (void)userdata, (void)level, (void)text;
  heard++;
}

static void a_token_comes_as_json(void) {
  char json[2048];
  snprintf(json, sizeof json, "{\"op\":\"token\",\"settings\":%s,\"args\":{\"scopes\":[\"%s\"]}}",
           settings_json(), SCOPE);
  OK(aztoken_session_submit(session, 7, json, &error));
  expect("\"id\":7,\"value\":{\"access_token\":\"eyJ");
  GIVES(AZTOKEN_EMPTY, NULL, aztoken_session_next(session, 0, &message, &error));
}

static void bad_calls_are_refused(void) {
  GIVES(AZTOKEN_NULL_ARGUMENT, "session", aztoken_session_submit(NULL, 1, "{}", &error));
  GIVES(AZTOKEN_NULL_ARGUMENT, "json", aztoken_session_submit(session, 1, NULL, &error));
  GIVES(AZTOKEN_WRONG_ORDER, "no call", aztoken_session_cancel(session, 1, &error));
  OK(aztoken_session_submit(session, 1, "not JSON", &error));
  GIVES(AZTOKEN_WRONG_ORDER, "in use", aztoken_session_submit(session, 1, "{}", &error));
  expect("\"id\":1,\"error\":{\"kind\":\"config\"");
  aztoken_session_message_free(NULL);
}

static void a_session_and_the_callback_each_keep_their_log_level(void) {
  OK(aztoken_session_submit(session, 1, "{\"op\":\"log\",\"args\":{\"level\":\"info\"}}", &error));
  expect("\"value\":{}");
  const uint32_t levels[] = {AZTOKEN_LOG_WARN, AZTOKEN_LOG_INFO};
  for (int round = 0; round < 2; round++) {
    OK(aztoken_set_log_callback(levels[round], count, NULL, &error));
    OK(aztoken_session_submit(session, 1, DESCRIBE, &error));
    expect("\"type\":\"log\",\"level\":\"info\"");
    expect("\"type\":\"result\"");
    CHECK(heard == round);
  }
  OK(aztoken_set_log_callback(AZTOKEN_LOG_INFO, NULL, NULL, &error));
}

static void unread_records_are_bounded(void) {
  for (int made = 0; made < 1030; made++) {
    aztoken_credential *credential;
    OK(aztoken_credential_new(settings_json(), &credential, &error));
    aztoken_credential_free(credential);
  }
  for (int kept = 0; kept < 1024; kept++) expect("using client_secret");
  expect("\"6 unread log records were dropped");
  GIVES(AZTOKEN_EMPTY, NULL, aztoken_session_next(session, 0, &message, &error));
}

static void closing_cancels_and_then_ends(void) {
  OK(aztoken_session_submit(session, 2, "{\"op\":\"stats\"}", &error));
  aztoken_session_close(session);
  GIVES(AZTOKEN_WRONG_ORDER, "closed", aztoken_session_submit(session, 3, "{}", &error));
  expect("\"id\":2,\"error\":{\"kind\":\"cancelled\"");
  GIVES(AZTOKEN_CLOSED, NULL, aztoken_session_next(session, -1, &message, &error));
}

int main(void) {
  OK(aztoken_session_new(&session, &error));
  RUN(a_token_comes_as_json);
  RUN(bad_calls_are_refused);
  RUN(a_session_and_the_callback_each_keep_their_log_level);
  RUN(unread_records_are_bounded);
  RUN(closing_cancels_and_then_ends);
  aztoken_session_free(session);
  return 0;
}
