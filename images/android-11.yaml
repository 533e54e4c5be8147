# yaml-language-server: $schema=../schemas/spec.schema.json
# Android 11 with Google's APIs, on the screen of a Galaxy S10. It is not Samsung's Android.
name: android-11
system: system-images;android-30;google_apis;x86_64
device: galaxy_s10
