/* What the agent needs from its hardware. Port these to run it on another board. */
#ifndef BOARD_H
#define BOARD_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define BOARD_TICKS_PER_SECOND 1000u

/* A counter that wraps. */
uint32_t board_ticks(void);
void board_sleep(uint32_t ticks);
void board_random(uint8_t *bytes, size_t len);

void board_uart_put(uint8_t byte);
/* False if no byte comes within `patience` ticks. */
bool board_uart_get(uint8_t *byte, uint32_t patience);

/* Prints `name=value` on the debugger's console. */
void board_log(const char *name, uint32_t value);
_Noreturn void board_exit(int status);

int main(void);

#endif
