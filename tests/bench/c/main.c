/* Measures cached hits through libaztoken.so, and prints each sample as a line of JSON.
 * tests/bench/run.py starts it and does the statistics. Counting allocations needs glibc. */
#include <aztoken.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

enum { ROUNDS = 100, CALLS_BETWEEN_CLOCK_READS = 500, COUNTED_CALLS = 100000 };
static const double SAMPLE_NS = 1e6, PATIENCE_NS = 60e9, MIN_SHARE_ON_CPU = 0.97;

static aztoken_credential *credential;
static _Thread_local unsigned long allocations;

/* These replace libc's in the whole process, the library included. */
void *__libc_malloc(size_t size);
void *__libc_calloc(size_t count, size_t size);
void *__libc_realloc(void *block, size_t size);
void *__libc_memalign(size_t alignment, size_t size);

void *malloc(size_t size) {
    allocations++;
    return __libc_malloc(size);
}

void *calloc(size_t count, size_t size) {
    allocations++;
    return __libc_calloc(count, size);
}

void *realloc(void *block, size_t size) {
    allocations++;
    return __libc_realloc(block, size);
}

int posix_memalign(void **block, size_t alignment, size_t size) {
    allocations++;
    *block = __libc_memalign(alignment, size);
    return *block ? 0 : ENOMEM;
}

static _Noreturn void fail(const char *why) {
    fprintf(stderr, "%s\n", why);
    exit(1);
}

static const char *variable(const char *name) {
    const char *value = getenv(name);
    if (!value) fail("the emulator's variables are not set: run `make bench`");
    return value;
}

static void make_credential(void) {
    char settings[4096];
    snprintf(settings, sizeof settings,
             "{\"authority_host\": \"%s\", \"ca_file\": \"%s\", \"tenant_id\": \"%s\","
             " \"client_id\": \"%s\", \"client_secret\": \"%s\"}",
             variable("EMULATOR_HTTPS_URL"), variable("EMULATOR_CA_FILE"),
             variable("EMULATOR_TENANT_ID"), variable("EMULATOR_CLIENT_ID"),
             variable("EMULATOR_CLIENT_SECRET"));
    aztoken_error *error = NULL;
    if (aztoken_credential_new(settings, &credential, &error) != AZTOKEN_OK) {
        fail(aztoken_error_message(error));
    }
}

static aztoken_token *get_token(void) {
    const char *scope = "https://management.azure.com/.default";
    aztoken_token *token = NULL;
    aztoken_error *error = NULL;
    if (aztoken_credential_get_token(credential, scope, &token, &error) != AZTOKEN_OK) {
        fail(aztoken_error_message(error));
    }
    return token;
}

static void hit(void) {
    aztoken_token *token = get_token();
    if (!aztoken_token_value(token)) fail("the token has no text");
    aztoken_token_free(token);
}

static void read_clock(void) {
    struct timespec time;
    clock_gettime(CLOCK_BOOTTIME, &time);
}

static double now(clockid_t clock) {
    struct timespec time;
    clock_gettime(clock, &time);
    return time.tv_sec * 1e9 + time.tv_nsec;
}

/* Nanoseconds for each call, from a sample during which the thread kept its CPU. */
static double per_call(void (*call)(void)) {
    for (double began = now(CLOCK_MONOTONIC); now(CLOCK_MONOTONIC) - began < PATIENCE_NS;) {
        double cpu_before = now(CLOCK_THREAD_CPUTIME_ID), start = now(CLOCK_MONOTONIC), elapsed;
        long calls = 0;
        do {
            for (int i = 0; i < CALLS_BETWEEN_CLOCK_READS; i++) call();
            calls += CALLS_BETWEEN_CLOCK_READS;
            elapsed = now(CLOCK_MONOTONIC) - start;
        } while (elapsed < SAMPLE_NS);
        if (now(CLOCK_THREAD_CPUTIME_ID) - cpu_before >= elapsed * MIN_SHARE_ON_CPU) {
            return elapsed / calls;
        }
    }
    fail("the machine is too busy: every sample was interrupted");
}

static void print_sample(const char *name, const char *unit, double value) {
    printf("{\"name\":\"%s\",\"unit\":\"%s\",\"value\":%f}\n", name, unit, value);
}

int main(void) {
    make_credential();
    unsigned long before = allocations;
    aztoken_token *first = get_token();
    if (allocations == before) fail("the count misses the library's allocations");

    for (int round = 0; round < ROUNDS; round++) {
        print_sample("c.clock", "ns", per_call(read_clock));
        print_sample("c.hit", "ns", per_call(hit));
    }

    before = allocations;
    for (int i = 0; i < COUNTED_CALLS; i++) hit();
    print_sample("c.allocations", "allocations", (double)(allocations - before) / COUNTED_CALLS);

    /* The emulator never sends the same token twice. */
    aztoken_token *last = get_token();
    if (strcmp(aztoken_token_value(first), aztoken_token_value(last)) != 0) {
        fail("a call fetched a token");
    }
    aztoken_token_free(first);
    aztoken_token_free(last);
    aztoken_credential_free(credential);
    return 0;
}
