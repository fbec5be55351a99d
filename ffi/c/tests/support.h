/* What the C tests share. run.sh starts an emulator for each, and passes its first line. */
#ifndef SUPPORT_H
#define SUPPORT_H
#define _POSIX_C_SOURCE 200809L

#include <arpa/inet.h>
#include <aztoken.h>
#include <poll.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#define SCOPE "api://orders/.default"
/* Only a test that is about to fail waits this long. */
#define PATIENCE_MILLIS 60000

#define CHECK(condition) check(condition, #condition, __FILE__, __LINE__)
#define SAME(left, right) CHECK(strcmp(left, right) == 0)
/* The call passes `&error`. */
#define OK(call) GIVES(AZTOKEN_OK, NULL, call)
#define GIVES(code, words, call)                                                                   \
  do {                                                                                             \
    aztoken_error *error = NULL;                                                                   \
    aztoken_result result = call;                                                                  \
    check(is_outcome(result, error, code, words), #call, __FILE__, __LINE__);                      \
  } while (0)
#define RUN(test) (test(), printf("ok     %s\n", #test), fflush(stdout))

void check(bool holds, const char *text, const char *file, int line);
/* Frees the error. Its message must hold `words`; with NULL there must be no error. */
bool is_outcome(aztoken_result result, aztoken_error *error, aztoken_result code,
                const char *words);

/* A field of the emulator's first line. The next call overwrites it. */
const char *emulator(const char *field);
/* Runs an operation of the emulator. The next call overwrites the reply. */
const char *control(const char *operation, const char *format, ...);
int request_count(void);
/* Holds every request that names `text` until the operation `release`. */
void hang(const char *text);
void release_all(void);

/* The emulator's app, over HTTPS if USE_HTTPS is set. */
const char *settings_json(void);
aztoken_settings *new_settings(void);
/* On a client of its own, so that no test meets another's tokens. */
aztoken_credential *new_credential(const aztoken_client_options *options, aztoken_client **client);
aztoken_request *new_request(const char *scope);
aztoken_token *get_token(const aztoken_credential *credential, const char *scope);
bool is_readable(int descriptor, int timeout_millis);

#endif
