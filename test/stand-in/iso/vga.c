/*
 * vga VIDEO_MEMORY REGISTERS: sets the mode of QEMU's standard VGA (docs/specs/standard-vga) and
 * shows the frames that arrive on standard input. Node cannot map a device's memory.
 */
#include "syscall.h"

enum { DISPI = 0x500 / 2, XRES = 1, YRES, BPP, ENABLE, LINEAR_ON = 0x41, ATTRIBUTE = 0x400, UNBLANK = 0x20 };

void run(long count, char **words) {
  char *memory = (char *)map_file(call(SYS_open, words[1], 2, 0), 1 << 22);
  short *registers = (short *)map_file(call(SYS_open, words[2], 2, 0), 1 << 12);
  unsigned size[2];
  read_fully(0, (char *)size, sizeof size);
  registers[DISPI + ENABLE] = 0;
  registers[DISPI + XRES] = size[0];
  registers[DISPI + YRES] = size[1];
  registers[DISPI + BPP] = 32;
  registers[DISPI + ENABLE] = LINEAR_ON;
  ((char *)registers)[ATTRIBUTE] = UNBLANK;
  while (read_fully(0, memory, size[0] * size[1] * 4));
  call(SYS_exit, 0, 0, 0);
}
