#include "support.h"

static void exchange(const char *wire, size_t piece, ptrdiff_t end, bool *reusable) {
    aztoken_bare_stream stream = script(wire, piece, end);
    start(0);
    OK(aztoken_bare_flow_exchange(&flow, &stream, reusable));
    poll_flow();
}

static void every_framing_is_read_in_pieces_of_every_size(void) {
    const char *wires[] = {
        "HTTP/1.1 200 OK\r\n\r\n" BODY,
        "HTTP/1.1 200 OK\r\nContent-Length: 42\r\n\r\n" BODY,
        "HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n"
        "13\r\n{\"access_token\":\"fi\r\n17;x=y\r\nrst\",\"expires_in\":3600}\r\n0\r\nA: b\r\n\r\n",
    };
    for (size_t i = 0; i < 3; i++) {
        for (size_t piece = 1; piece <= strlen(wires[i]); piece++) {
            bool reusable = i == 0;
            exchange(wires[i], piece, 0, &reusable);
            CHECK(is(step.token.value, "first") && reusable == (i > 0));
            CHECK(strstr(sent, "POST /tenant/oauth2/v2.0/token HTTP/1.1\r\n") == sent);
            CHECK(strstr(sent, "&client_secret=s%26c&scope=api%3A%2F%2Fa%2F.default"));
        }
    }
}

static void a_failing_stream_gives_its_own_code(void) {
    const ptrdiff_t broken[] = {0, AZTOKEN_BARE_IO_BROKEN, -99, sizeof buffer + 1};
    for (size_t i = 0; i < 4; i++) {
        exchange("HTTP/1.1 200", 1, broken[i], NULL);
        GIVES(UNAVAILABLE, step.failure.code);
    }
    exchange("", 0, 0, NULL);
    GIVES(UNAVAILABLE, step.failure.code);
    exchange("HTTP/1.1 200", 1, AZTOKEN_BARE_IO_TIMED_OUT, NULL);
    GIVES(TIMEOUT, step.failure.code);
    exchange("SSH-2.0\r\n", 1, 0, NULL);
    GIVES(PROTOCOL, step.failure.code);
}

static void the_callers_own_http_stack_gets_a_token_after_a_retry(void) {
    start(30000);
    CHECK(is(step.http.method, "POST") && is(step.http.host, "localhost"));
    CHECK(step.http.port == 8443 && step.http.tls && has(step.http.headers, "Content-Type"));
    GIVES(STEP_WAIT, reply(503, "Retry-After: 7\r\n", ""));
    CHECK(step.wait_until_ms == 7000);
    now.uptime_ms = 7000;
    GIVES(STEP_HTTP, poll_flow());
    GIVES(STEP_DONE, reply(200, "", BODY));
    CHECK(step.token.refresh_at_ms == 1807000 && step.token.expires_at_ms == 3607000);
}

static void a_failure_is_explained(void) {
    start(0);
    reply(401, "", "{\"error\":\"invalid_client\",\"error_codes\":[7000215]}");
    GIVES(REJECTED, step.failure.code);
    CHECK(step.failure.http_status == 401 && step.failure.aadsts == 7000215);
    CHECK(has(step.failure.message, "refused") && has(step.failure.hint, "client_id"));
    start(0);
    OK(aztoken_bare_flow_fault(&flow, AZTOKEN_BARE_FAULT_UNTRUSTED, now));
    GIVES(STEP_FAILED, poll_flow());
    CHECK(has(step.failure.message, "certificate"));
}

static void an_assertion_is_read_from_a_file(void) {
    OK(aztoken_bare_source_workload_identity(&source, &app, AZTOKEN_BARE_MATERIAL_FILE, text("f")));
    OK(ask_for("api://a/.default"));
    start(0);
    CHECK(step.kind == AZTOKEN_BARE_STEP_READ_FILE && is(step.input, "f"));
    OK(aztoken_bare_flow_bytes(&flow, text("a.b.c\n"), now));
    poll_flow();
    CHECK(has(step.http.body, "&client_assertion=a.b.c&"));
}

static void each_managed_identity_host_gets_its_own_request(void) {
    OK(aztoken_bare_source_imds(&source, absent, AZTOKEN_BARE_SELECTOR_RESOURCE_ID, text("r")));
    OK(ask_for("api://a/.default"));
    start(0);
    CHECK(is(step.http.host, "169.254.169.254") && has(step.http.target, "&msi_res_id=r"));
    OK(aztoken_bare_source_app_service(&source, text("http://localhost/t"), text("h"),
                                       AZTOKEN_BARE_SELECTOR_SYSTEM_ASSIGNED, absent));
    OK(ask_for("api://a/.default"));
    start(0);
    CHECK(!step.http.tls && has(step.http.headers, "X-IDENTITY-HEADER: h\r\n"));
}

static void ending_a_flow_wipes_its_buffer(void) {
    start(0);
    OK(aztoken_bare_flow_end(&flow));
    for (size_t i = 0; i < sizeof buffer; i++) CHECK(buffer[i] == 0);
    GIVES(NOT_INITIALIZED, aztoken_bare_flow_poll(&flow, now, &step));
}

static void clouds_are_found_by_any_name(void) {
    aztoken_bare_text value;
    OK(aztoken_bare_cloud_authority(text("AzureUSGovernment"), &value));
    CHECK(is(value, "https://login.microsoftonline.us"));
    OK(aztoken_bare_cloud_resource_manager(text("public"), &value));
    CHECK(is(value, "https://management.azure.com"));
    OK(aztoken_bare_cloud_exchange_audience(text("public"), &value));
    CHECK(is(value, "api://AzureADTokenExchange"));
    OK(aztoken_bare_cloud_audience(text("public"), text("key_vault"), &value));
    CHECK(is(value, "https://vault.azure.net"));
    OK(aztoken_bare_cloud_suffix(text("china"), text("storage"), &value));
    GIVES(NOT_FOUND, aztoken_bare_cloud_authority(text("mars"), &value));
    GIVES(NOT_FOUND, aztoken_bare_cloud_suffix(text("public"), text("graph"), &value));
    CHECK(is(value, "core.chinacloudapi.cn"));
}

static void a_custom_cloud_is_read_into_lent_memory(void) {
    static uint8_t scratch[256];
    aztoken_bare_text none = {NULL, 0}, value;
    aztoken_bare_text json =
        text("{\"activeDirectoryEndpoint\":\"https://sts.example/\",\"keyVaultDNSSuffix\":\"kv.example\"}");
    aztoken_bare_custom_cloud cloud;
    GIVES(BUFFER_TOO_SMALL, aztoken_bare_custom_cloud_read(json, none, none, scratch, 1, &cloud, &failure));
    CHECK(failure.needed <= sizeof scratch);
    OK(aztoken_bare_custom_cloud_read(json, none, none, scratch, failure.needed, &cloud, &failure));
    CHECK(is(cloud.authority, "https://sts.example") && cloud.exchange_audience.len == 0);
    OK(aztoken_bare_custom_cloud_audience(&cloud, text("key_vault"), &value));
    CHECK(is(value, "https://kv.example"));
    GIVES(NOT_FOUND, aztoken_bare_custom_cloud_suffix(&cloud, text("storage"), &value));
    GIVES(CONFIG, aztoken_bare_custom_cloud_read(text("{}"), none, none, scratch, 1, &cloud, &failure));
}

void flow_tests(void) {
    RUN(every_framing_is_read_in_pieces_of_every_size);
    RUN(a_failing_stream_gives_its_own_code);
    RUN(the_callers_own_http_stack_gets_a_token_after_a_retry);
    RUN(a_failure_is_explained);
    RUN(an_assertion_is_read_from_a_file);
    RUN(each_managed_identity_host_gets_its_own_request);
    RUN(ending_a_flow_wipes_its_buffer);
    RUN(clouds_are_found_by_any_name);
    RUN(a_custom_cloud_is_read_into_lent_memory);
}
