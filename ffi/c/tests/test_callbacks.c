#include "support.h"

#include <semaphore.h>
#include <stdatomic.h>

static atomic_uint_fast64_t now_millis = 1800000000000;
static atomic_int replies, records;
static atomic_uint status = 200;
static sem_t released;
static char secret[512];

static uint64_t read_clock(void *clock) { return *(atomic_uint_fast64_t *)clock; }

static void release(void *userdata) {
  CHECK(userdata == &now_millis || userdata == &replies);
  sem_post(&released);
}

static uint32_t answer(void *count, const aztoken_http_request *request,
                       aztoken_http_response *response) {
  SAME(aztoken_http_request_method(request), "POST");
  CHECK(strstr(aztoken_http_request_url(request), "/oauth2/v2.0/token"));
  CHECK(strstr(aztoken_http_request_body(request), "grant_type=client_credentials"));
  CHECK(strlen(aztoken_http_request_body(request)) == aztoken_http_request_body_length(request));
  CHECK(aztoken_http_request_timeout_millis(request) > 0 &&
        !aztoken_http_request_bypasses_proxy(request));
  bool is_form = false;
  for (size_t i = 0; aztoken_http_request_header_name(request, i); i++) {
    is_form |=
        strstr(aztoken_http_request_header_value(request, i), "x-www-form-urlencoded") != NULL;
  }
  CHECK(is_form);

  char body[128];
  int length =
      sprintf(body, "{\"token_type\": \"Bearer\", \"expires_in\": 3600, \"access_token\": \"t%d\"}",
              ++*(atomic_int *)count);
  GIVES(AZTOKEN_OUT_OF_RANGE, "65736", aztoken_http_response_set(response, 65736, "", 0, &error));
  OK(aztoken_http_response_add_header(response, "Retry-After", "600", &error));
  OK(aztoken_http_response_set(response, status, body, (size_t)length, &error));
  return AZTOKEN_OK;
}

static aztoken_credential *with_callbacks(aztoken_client **client,
                                          aztoken_release_callback on_release) {
  aztoken_client_options *options;
  replies = 0;
  OK(aztoken_client_options_new(&options, &error));
  OK(aztoken_client_options_set_max_entries(options, 2, &error));
  OK(aztoken_client_options_set_transport(options, answer, &replies, on_release, &error));
  OK(aztoken_client_options_set_clock(options, read_clock, read_clock, &now_millis, on_release,
                                      &error));
  aztoken_credential *credential = new_credential(options, client);
  aztoken_client_options_free(options);
  return credential;
}

static void expect_token(const aztoken_credential *credential, const char *scope,
                         const char *value) {
  aztoken_token *token = get_token(credential, scope);
  SAME(aztoken_token_value(token), value);
  aztoken_token_free(token);
}

static uint64_t counter(const aztoken_client *client, aztoken_stat which) {
  uint64_t count;
  OK(aztoken_client_stat(client, which, &count, &error));
  return count;
}

static void a_transport_and_a_clock_drive_a_refresh_and_are_released(void) {
  aztoken_client *client;
  aztoken_credential *credential = with_callbacks(&client, release);
  aztoken_token *token = get_token(credential, SCOPE);
  CHECK(aztoken_token_expires_on(token) == 1800003600);
  aztoken_token_free(token);
  now_millis += 1801 * 1000;
  expect_token(credential, SCOPE, "t1");
  aztoken_client_settle(client);
  expect_token(credential, SCOPE, "t2");
  expect_token(credential, "api://b/.default", "t3");
  expect_token(credential, "api://c/.default", "t4");
  CHECK(counter(client, AZTOKEN_STAT_FETCHES) == 4 && counter(client, AZTOKEN_STAT_REQUESTS) == 4);
  CHECK(counter(client, AZTOKEN_STAT_ENTRIES) <= 2 && counter(client, AZTOKEN_STAT_FAILURES) == 0);
  CHECK(request_count() == 0 && sem_trywait(&released) != 0);
  aztoken_client_free(client);
  aztoken_credential_free(credential);
  CHECK(sem_wait(&released) == 0 && sem_wait(&released) == 0);
}

static void a_result_that_is_collected_late_is_not_expired(void) {
  aztoken_credential *credential = with_callbacks(NULL, NULL);
  aztoken_request *request = new_request(SCOPE);
  aztoken_queue *queue;
  aztoken_token *token;
  uint64_t id;
  expect_token(credential, SCOPE, "t1");
  OK(aztoken_queue_new(&queue, &error));
  OK(aztoken_queue_submit(queue, 1, credential, request, &error));
  aztoken_credential_free(credential);
  aztoken_request_free(request);
  now_millis += 7200 * 1000;
  OK(aztoken_queue_next(queue, PATIENCE_MILLIS, &id, &token, &error));
  SAME(aztoken_token_value(token), "t2");
  aztoken_token_free(token);
  aztoken_queue_free(queue);
}

static uint32_t fail(void *result, const aztoken_http_request *request,
                     aztoken_http_response *response) {
  /* A failure counts even if a good reply was set. */
  if (*(uint32_t *)result != AZTOKEN_OK) answer(&replies, request, response);
  return *(uint32_t *)result;
}

static void expect_failure(uint32_t returned, aztoken_result code, const char *words) {
  aztoken_client_options *options;
  aztoken_client *client;
  aztoken_request *request = new_request(SCOPE);
  aztoken_queue *queue;
  aztoken_token *token = NULL;
  aztoken_error *failure = NULL;
  aztoken_result result;
  uint64_t id = 0;
  OK(aztoken_client_options_new(&options, &error));
  OK(aztoken_client_options_set_transport(options, fail, &returned, NULL, &error));
  OK(aztoken_client_options_set_clock(options, read_clock, read_clock, &now_millis, NULL, &error));
  aztoken_credential *credential = new_credential(options, &client);
  OK(aztoken_queue_new(&queue, &error));
  OK(aztoken_queue_submit(queue, 7, credential, request, &error));
  /* The pauses between retries end only when the clock moves. */
  while ((result = aztoken_queue_next(queue, 0, &id, &token, &failure)) == AZTOKEN_EMPTY) {
    aztoken_client_settle(client);
    now_millis += 250;
  }
  CHECK(is_outcome(result, failure, code, words) && id == 7 && !token);
  CHECK(counter(client, AZTOKEN_STAT_REQUESTS) > 1 && counter(client, AZTOKEN_STAT_FAILURES) == 1);
  aztoken_queue_free(queue);
  aztoken_request_free(request);
  aztoken_credential_free(credential);
  aztoken_client_free(client);
  aztoken_client_options_free(options);
}

static void a_failing_transport_is_retried_and_then_reported(void) {
  expect_failure(AZTOKEN_UNAVAILABLE, AZTOKEN_UNAVAILABLE, "callback returned 5");
  expect_failure(AZTOKEN_TIMEOUT, AZTOKEN_TIMEOUT, "timed out");
  expect_failure(12345, AZTOKEN_UNAVAILABLE, "callback returned 12345");
  expect_failure(AZTOKEN_OK, AZTOKEN_UNAVAILABLE, "set no response");
}

static void record(void *count, uint32_t level, const char *message) {
  CHECK(level >= AZTOKEN_LOG_ERROR && level <= AZTOKEN_LOG_TRACE && message[0] &&
        !strstr(message, secret));
  GIVES(AZTOKEN_WRONG_ORDER, "itself", aztoken_set_log_callback(level, NULL, NULL, &error));
  ++*(atomic_int *)count;
}

static void throttling_is_logged_until_the_callback_is_removed(void) {
  aztoken_client *client;
  aztoken_credential *credential = with_callbacks(&client, NULL);
  aztoken_token *token;
  aztoken_error *failure;
  status = 429;
  OK(aztoken_set_log_callback(AZTOKEN_LOG_TRACE, record, &records, &error));
  CHECK(aztoken_credential_get_token(credential, SCOPE, &token, &failure) == AZTOKEN_UNAVAILABLE);
  CHECK(aztoken_error_status(failure) == 429 &&
        aztoken_error_retry_after_millis(failure) == 600000);
  aztoken_error_free(failure);
  aztoken_client_settle(client);
  OK(aztoken_set_log_callback(AZTOKEN_LOG_TRACE, NULL, NULL, &error));
  int seen = records;
  CHECK(aztoken_credential_get_token(credential, "api://b/.default", &token, NULL) ==
        AZTOKEN_UNAVAILABLE);
  aztoken_client_settle(client);
  CHECK(seen > 0 && records == seen && counter(client, AZTOKEN_STAT_FAILURES) == 2);
  aztoken_client_free(client);
  aztoken_credential_free(credential);
}

int main(void) {
  CHECK(sem_init(&released, 0, 0) == 0);
  strcpy(secret, emulator("client_secret"));
  RUN(a_transport_and_a_clock_drive_a_refresh_and_are_released);
  RUN(a_result_that_is_collected_late_is_not_expired);
  RUN(a_failing_transport_is_retried_and_then_reported);
  RUN(throttling_is_logged_until_the_callback_is_removed);
}
