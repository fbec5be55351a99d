/* A scripted server and a fresh set of handles for each test. */
#ifndef SUPPORT_H
#define SUPPORT_H

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "aztoken_bare.h"

#define CHECK(holds) \
    ((holds) ? (void)0 : (fprintf(stderr, "%s:%d: %s\n", __FILE__, __LINE__, #holds), exit(1)))
#define GIVES(code, call) CHECK((call) == AZTOKEN_BARE_##code)
#define OK(call) GIVES(OK, call)
#define RUN(test) (set_up(), test(), printf("ok %s\n", #test))

#define BODY "{\"access_token\":\"first\",\"expires_in\":3600}"

extern aztoken_bare_app app;
extern aztoken_bare_source source;
extern aztoken_bare_request request;
extern aztoken_bare_flow flow;
extern aztoken_bare_cache cache;
extern aztoken_bare_slot slots[1];
extern aztoken_bare_step step;
extern aztoken_bare_failure failure;
extern aztoken_bare_now now;
extern const aztoken_bare_text absent;
extern uint8_t buffer[1024], tokens[8];
extern const uint8_t no_jitter[AZTOKEN_BARE_RANDOM_LEN];
/* What the last exchange wrote. */
extern char sent[1024];

aztoken_bare_text text(const char *string);
bool is(aztoken_bare_text actual, const char *expected);
bool has(aztoken_bare_text whole, const char *part);

/* A secret's source, a request and an empty cache, at uptime 0. */
void set_up(void);
aztoken_bare_result ask_for(const char *scope);
/* Starts a flow that has `millis` for retries, and polls it. */
void start(uint32_t millis);
aztoken_bare_step_kind poll_flow(void);
aztoken_bare_step_kind reply(uint32_t status, const char *headers, const char *body);
/* A stream that gives `wire` in reads of `piece` bytes, and then `end`. */
aztoken_bare_stream script(const char *wire, size_t piece, ptrdiff_t end);

void flow_tests(void);
void source_tests(void);
void cache_tests(void);
void bad_input_tests(void);

#endif
