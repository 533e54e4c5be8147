/* Preloaded into adbd, whose properties on Debian live in its own memory and nowhere else. */
int __system_property_set(const char *name, const char *value);
int unsetenv(const char *name);

__attribute__((constructor)) static void listen_here(void) {
  __system_property_set("service.adb.listen_addrs", "localfilesystem:/dev/standin/adbd");
  unsetenv("LD_PRELOAD");
}
