#include "support.h"

#include <stdatomic.h>
#include <sys/wait.h>
#include <time.h>

#if __has_include(<valgrind/valgrind.h>)
#include <valgrind/valgrind.h>
#else
#define VALGRIND_COUNT_ERRORS 0
#endif

static atomic_uint_fast64_t now_millis;
/* A daemon's handle, which it never frees. */
aztoken_credential *kept;

static uint64_t read_clock(void *clock) { return *(atomic_uint_fast64_t *)clock; }

static void a_forked_child_keeps_tokens_and_makes_its_own_calls(void) {
  aztoken_credential *credential = new_credential(NULL, NULL);
  aztoken_request *slow = new_request("api://slow/.default"), *quick = new_request(SCOPE);
  aztoken_token *inherited = get_token(credential, SCOPE), *token;
  aztoken_queue *queue;
  uint64_t id;
  hang("api://slow");
  OK(aztoken_queue_new(&queue, &error));
  OK(aztoken_queue_submit(queue, 1, credential, slow, &error));
  control("wait_for_requests", "{\"count\": 2}");
  GIVES(AZTOKEN_EMPTY, NULL, aztoken_queue_next(queue, 0, &id, &token, &error));
  int descriptor = aztoken_queue_fd(queue), status;

  pid_t child = fork();
  if (child == 0) {
    CHECK(aztoken_queue_fd(queue) >= 0 && aztoken_queue_fd(queue) != descriptor);
    OK(aztoken_queue_submit(queue, 1, credential, quick, &error));
    OK(aztoken_queue_next(queue, PATIENCE_MILLIS, &id, &token, &error));
    CHECK(strcmp(aztoken_token_value(token), aztoken_token_value(inherited)) == 0);
    aztoken_token_free(token);
    /* The parent's fetch of this scope is not the child's, which sends its own request. */
    OK(aztoken_queue_submit(queue, 2, credential, slow, &error));
    control("wait_for_requests", "{\"count\": 3}");
    aztoken_queue_close(queue);
    aztoken_queue_free(queue);
    aztoken_credential_free(credential);
    /* The child abandons the parent's state by design, so it leaves without a leak check. */
    CHECK(VALGRIND_COUNT_ERRORS == 0);
    execlp("true", "true", (char *)NULL);
    _exit(1);
  }
  CHECK(waitpid(child, &status, 0) == child && status == 0);
  CHECK(aztoken_queue_fd(queue) == descriptor && !is_readable(descriptor, 0));
  release_all();
  OK(aztoken_queue_next(queue, PATIENCE_MILLIS, &id, &token, &error));
  aztoken_token_free(token);
  aztoken_token_free(inherited);
  aztoken_queue_free(queue);
  aztoken_request_free(slow);
  aztoken_request_free(quick);
  aztoken_credential_free(credential);
}

/* The exit status is the result. */
static void main_returns_with_a_refresh_in_flight(void) {
  aztoken_client_options *options;
  now_millis = (uint64_t)time(NULL) * 1000;
  OK(aztoken_client_options_new(&options, &error));
  OK(aztoken_client_options_set_clock(options, read_clock, read_clock, &now_millis, NULL, &error));
  kept = new_credential(options, NULL);
  aztoken_client_options_free(options);
  aztoken_token *token = get_token(kept, SCOPE);
  int before = request_count();
  hang("api://orders");
  now_millis = (uint64_t)(aztoken_token_refresh_on(token) + 2) * 1000;
  aztoken_token_free(token);
  aztoken_token_free(get_token(kept, SCOPE));
  control("wait_for_requests", "{\"count\": %d}", before + 1);
}

int main(void) {
  RUN(a_forked_child_keeps_tokens_and_makes_its_own_calls);
  RUN(main_returns_with_a_refresh_in_flight);
}
