/* Gets a token for each scope on the command line, from an event loop that never blocks on one. */
#include <aztoken.h>
#include <errno.h>
#include <poll.h>
#include <stdio.h>

/* Prints and frees an error, and returns the number of failures: 1. */
static int report(const char *subject, aztoken_error *error) {
    fprintf(stderr, "%s: %s\nhint: %s\n", subject, aztoken_error_message(error),
            aztoken_error_hint(error));
    aztoken_error_free(error);
    return 1;
}

static aztoken_result submit(aztoken_queue *queue, uint64_t id, aztoken_credential *credential,
                             const char *scope, aztoken_error **error) {
    aztoken_request *request = NULL;
    aztoken_result result = aztoken_request_new(&scope, 1, &request, error);
    if (result == AZTOKEN_OK) result = aztoken_queue_submit(queue, id, credential, request, error);
    aztoken_request_free(request);
    return result;
}

/* Returns the number of failures. A call's id is the index of its scope. */
static int run(aztoken_queue *queue, aztoken_credential *credential, char **scopes, int count) {
    aztoken_error *error = NULL;
    int pending = 0, failures = 0;
    for (int index = 0; index < count; index++) {
        if (submit(queue, (uint64_t)index, credential, scopes[index], &error) == AZTOKEN_OK) {
            pending++;
        } else {
            failures += report(scopes[index], error);
        }
    }

    /* A daemon has its sockets here too. */
    struct pollfd watched[] = {{.fd = aztoken_queue_fd(queue), .events = POLLIN}};
    while (pending > 0) {
        if (poll(watched, 1, -1) < 0 && errno != EINTR) {
            perror("poll");
            return failures + pending;
        }
        uint64_t id = 0;
        aztoken_token *token = NULL;
        aztoken_result result;
        while ((result = aztoken_queue_next(queue, 0, &id, &token, &error)) != AZTOKEN_EMPTY) {
            pending--;
            if (result == AZTOKEN_OK) {
                printf("%s expires at %lld\n", scopes[id], (long long)aztoken_token_expires_on(token));
                aztoken_token_free(token);
            } else {
                failures += report(scopes[id], error);
            }
        }
    }
    return failures;
}

int main(int argc, char **argv) {
    if (argc < 2) {
        fputs("usage: poll SCOPE...\n", stderr);
        return 2;
    }
    aztoken_credential *credential = NULL;
    aztoken_queue *queue = NULL;
    aztoken_error *error = NULL;

    aztoken_result result = aztoken_credential_new("{\"use_environment\": true}", &credential, &error);
    if (result == AZTOKEN_OK) result = aztoken_queue_new(&queue, &error);
    int failures = result == AZTOKEN_OK ? run(queue, credential, argv + 1, argc - 1)
                                        : report("cannot start", error);

    aztoken_queue_free(queue);
    aztoken_credential_free(credential);
    return failures > 0;
}
