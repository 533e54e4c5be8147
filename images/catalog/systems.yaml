# What each kind of system can do. A spec that asks for more is refused.
#
#   root       `adb root` works: needed for locale, certificates and files under /data
#   launcher   a home screen appears after boot
#   touch      it has a touch screen
#   drawing    apps draw without debug.hwui.drawing_enabled=1
#   armBridge  it takes a user's houdini9_y.sfs
#   device, memory  the defaults; minimumMemory is the least that finishes a boot

# Run by QEMU.
isos:
  android-x86-9: &android-x86
    api: 28
    download:
      url: https://downloads.sourceforge.net/project/android-x86/Release%209.0/android-x86_64-9.0-r2.iso
      size: 965738496
      sha256: f7eb8fc56f29ad5432335dc054183acf086c539f3990f0b6e9ff58bd6df4604e
    root: true
    launcher: true
    touch: true
    drawing: true
    armBridge: true
    device: desktop_720p
    memory: 2G
    minimumMemory: 1536M
  bliss-16:
    <<: *android-x86
    api: 33
    download:
      url: https://downloads.sourceforge.net/project/blissos-x86/Official/BlissOS16/FOSS/Generic/Bliss-v16.9.7-x86_64-OFFICIAL-foss-20241011.iso
      size: 2342518784
      sha256: 735cb962ec6bd92b62eb82a812831a38d79a0dfdf12b7973d2d0f7ab001ba68e
    armBridge: false
    memory: 4G
    minimumMemory: 2G

# A user's own ISO is given the benefit of the doubt. The build finds out the rest.
ownIso:
  root: true
  launcher: true
  touch: true
  drawing: true
  armBridge: true
  device: desktop_720p
  memory: 2G
  minimumMemory: 512M

# Run by Google's emulator. The first entry whose `tag` occurs in the package's tag applies.
sdk:
  - tag: playstore
    <<: &phone
      root: true
      launcher: true
      touch: true
      drawing: true
      armBridge: false
      device: pixel_7
      memory: 4G
      minimumMemory: 1G
    root: false
  - { <<: *phone, tag: _atd, launcher: false, drawing: false, memory: 2560M }
  - { <<: *phone, tag: -tv, root: false, touch: false, device: tv_1080p, memory: 2G }
  - { <<: *phone, tag: "" }
