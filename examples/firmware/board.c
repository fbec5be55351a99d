/* Start-up and drivers for QEMU's mps2-an386. */
#include "board.h"

#define REGISTER(address) (*(volatile uint32_t *)(address))
#define UART_DATA REGISTER(0x40004000)
#define UART_STATE REGISTER(0x40004004)
#define UART_CONTROL REGISTER(0x40004008)
#define UART_DIVIDER REGISTER(0x40004010)
#define SYSTICK_CONTROL REGISTER(0xE000E010)
#define SYSTICK_RELOAD REGISTER(0xE000E014)
#define SYSTICK_VALUE REGISTER(0xE000E018)
#define COPROCESSOR_ACCESS REGISTER(0xE000ED88)

enum { UART_TX_FULL = 1, UART_RX_FULL = 2, UART_TX_AND_RX = 3 };
enum { CPU_HERTZ = 25000000, SYSTICK_INTERRUPTS_ON_CPU_CLOCK = 7, FPU_ON = 0xF << 20 };
enum { SEMIHOST_PRINT = 0x04, SEMIHOST_EXIT = 0x20, APPLICATION_EXIT = 0x20026 };
#define PAINT 0xC5A7C5A7u

extern uint32_t data_image[], data_start[], data_end[], bss_start[], bss_end[], stack_top[];

/* It starts one second short of its wrap, where a real one takes 49 days. */
static volatile uint32_t ticks = UINT32_MAX - BOARD_TICKS_PER_SECOND;

uint32_t board_ticks(void) { return ticks; }

void board_sleep(uint32_t count) {
    for (uint32_t start = ticks; ticks - start < count;) __asm__ volatile("wfi");
}

/* This board has no generator. Timer noise will do for jitter; a product uses its own. */
void board_random(uint8_t *bytes, size_t len) {
    uint32_t state = ticks;
    for (size_t i = 0; i < len; i++) {
        state = (state ^ SYSTICK_VALUE) * 2654435761u;
        bytes[i] = (uint8_t)(state >> 24);
    }
}

void board_uart_put(uint8_t byte) {
    while (UART_STATE & UART_TX_FULL) continue;
    UART_DATA = byte;
}

bool board_uart_get(uint8_t *byte, uint32_t patience) {
    for (uint32_t start = ticks; !(UART_STATE & UART_RX_FULL);) {
        if (ticks - start >= patience) return false;
    }
    *byte = (uint8_t)UART_DATA;
    return true;
}

static void semihost(uint32_t operation, const void *argument) {
    register uint32_t r0 __asm__("r0") = operation;
    register const void *r1 __asm__("r1") = argument;
    __asm__ volatile("bkpt 0xAB" : "+r"(r0) : "r"(r1) : "memory");
}

void board_log(const char *name, uint32_t value) {
    char text[sizeof "=4294967295\n"];
    char *start = text + sizeof text;
    *--start = '\0';
    *--start = '\n';
    do *--start = (char)('0' + value % 10);
    while (value /= 10);
    *--start = '=';
    semihost(SEMIHOST_PRINT, name);
    semihost(SEMIHOST_PRINT, start);
}

void board_exit(int status) {
    const uint32_t *untouched = bss_end;
    while (*untouched == PAINT) untouched++;
    board_log("stack", (uintptr_t)stack_top - (uintptr_t)untouched);
    const uint32_t reason[] = {APPLICATION_EXIT, (uint32_t)status};
    for (;;) semihost(SEMIHOST_EXIT, reason);
}

static void on_tick(void) { ticks++; }

static void on_fault(void) { board_exit(2); }

void reset(void) {
    uint32_t *stack_pointer;
    __asm__ volatile("mov %0, sp" : "=r"(stack_pointer));
    volatile uint32_t *word = data_start;
    for (const uint32_t *image = data_image; word < data_end;) *word++ = *image++;
    for (word = bss_start; word < bss_end;) *word++ = 0;
    while (word < stack_pointer) *word++ = PAINT;

    COPROCESSOR_ACCESS |= FPU_ON;
    __asm__ volatile("dsb; isb");
    UART_DIVIDER = CPU_HERTZ / 115200;
    UART_CONTROL = UART_TX_AND_RX;
    SYSTICK_RELOAD = CPU_HERTZ / BOARD_TICKS_PER_SECOND - 1;
    SYSTICK_CONTROL = SYSTICK_INTERRUPTS_ON_CPU_CLOCK;
    board_exit(main());
}

__attribute__((section(".vectors"), used)) static const struct {
    uint32_t *stack;
    void (*handlers[15])(void);
} vectors = {stack_top, {reset, on_fault, on_fault, [14] = on_tick}};
