/*
 * Preloaded into proot, which predates PTRACE_O_EXITKILL. Without that, a guest process would
 * survive a killed proot, and its paths would from then on be the host's.
 */
enum { PTRACE_SETOPTIONS = 0x4200, PTRACE_O_EXITKILL = 1 << 20, RTLD_NEXT = -1 };

void *dlsym(long handle, const char *name);

long ptrace(int request, int pid, long address, long data) {
  static long (*next)(int, int, long, long);
  if (!next) next = dlsym(RTLD_NEXT, "ptrace");
  return next(request, pid, address, request == PTRACE_SETOPTIONS ? data | PTRACE_O_EXITKILL : data);
}
