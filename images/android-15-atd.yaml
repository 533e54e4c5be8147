# yaml-language-server: $schema=../schemas/spec.schema.json
# Android 15 as an Automated Test Device: small, and meant for instrumented tests.
# It has no Google apps, and may have no launcher.
name: android-15-atd
system: system-images;android-35;aosp_atd;x86_64
device: small_phone
