#include "support.h"

aztoken_bare_app app;
aztoken_bare_source source;
aztoken_bare_request request;
aztoken_bare_flow flow;
aztoken_bare_cache cache;
aztoken_bare_slot slots[1];
aztoken_bare_step step;
aztoken_bare_failure failure;
aztoken_bare_now now;
const aztoken_bare_text absent = {NULL, 0};
uint8_t buffer[1024], tokens[8];
const uint8_t no_jitter[AZTOKEN_BARE_RANDOM_LEN] = {0};
char sent[1024];

static struct {
    const char *wire;
    size_t piece;
    ptrdiff_t end;
} server;

aztoken_bare_text text(const char *string) { return (aztoken_bare_text){string, strlen(string)}; }

bool has(aztoken_bare_text whole, const char *part) {
    for (size_t at = 0; at + strlen(part) <= whole.len; at++) {
        if (memcmp(whole.data + at, part, strlen(part)) == 0) return true;
    }
    return false;
}

bool is(aztoken_bare_text actual, const char *expected) {
    return actual.len == strlen(expected) && has(actual, expected);
}

void set_up(void) {
    now = (aztoken_bare_now){0, 0};
    memset(&flow, 0, sizeof flow);
    app = (aztoken_bare_app){text("https://localhost:8443"), text("tenant"), text("client"),
                             absent};
    OK(aztoken_bare_source_client_secret(&source, &app, AZTOKEN_BARE_MATERIAL_VALUE, text("s&c")));
    OK(ask_for("api://a/.default"));
    OK(aztoken_bare_cache_init(&cache, slots, 1, tokens, sizeof tokens));
}

aztoken_bare_result ask_for(const char *scope) {
    aztoken_bare_text scopes[] = {text(scope)};
    return aztoken_bare_request_init(&request, &source, scopes, 1, NULL, &failure);
}

void start(uint32_t millis) {
    uint64_t deadline = now.uptime_ms + millis;
    OK(aztoken_bare_flow_init(&flow, &request, buffer, sizeof buffer, deadline, no_jitter));
    poll_flow();
}

aztoken_bare_step_kind poll_flow(void) {
    OK(aztoken_bare_flow_poll(&flow, now, &step));
    return step.kind;
}

aztoken_bare_step_kind reply(uint32_t status, const char *headers, const char *body) {
    OK(aztoken_bare_flow_reply(&flow, status, text(headers), text(body), now));
    return poll_flow();
}

static size_t least(size_t left, size_t right) { return left < right ? left : right; }

static ptrdiff_t server_read(void *context, uint8_t *data, size_t len) {
    CHECK(context == &server && len > 0);
    len = least(least(len, server.piece), strlen(server.wire));
    memcpy(data, server.wire, len);
    server.wire += len;
    return len ? (ptrdiff_t)len : server.end;
}

static ptrdiff_t server_write(void *context, const uint8_t *data, size_t len) {
    len = least(len, server.piece);
    CHECK(context == &server && strlen(sent) + len < sizeof sent);
    memcpy(sent + strlen(sent), data, len);
    return (ptrdiff_t)len;
}

static aztoken_bare_now server_now(void *context) {
    CHECK(context == &server);
    return now;
}

aztoken_bare_stream script(const char *wire, size_t piece, ptrdiff_t end) {
    server.wire = wire;
    server.piece = piece;
    server.end = end;
    memset(sent, 0, sizeof sent);
    return (aztoken_bare_stream){&server, server_read, server_write, server_now};
}

int main(void) {
    flow_tests();
    source_tests();
    cache_tests();
    bad_input_tests();
    return 0;
}
