# Device profiles. Case, spaces, dashes, underscores and the maker's name do not matter in a spec.
pixel_7: { maker: Google, width: 1080, height: 2400, density: 420 }
pixel_8: { maker: Google, width: 1080, height: 2400, density: 420 }
pixel_9: { maker: Google, width: 1080, height: 2424, density: 420 }
pixel_c: { maker: Google, width: 2560, height: 1800, density: 320 }
pixel_tablet: { maker: Google, width: 2560, height: 1600, density: 320 }
nexus_one: { maker: Google, width: 480, height: 800, density: 240 }
nexus_s: { maker: Google, width: 480, height: 800, density: 240 }
nexus_4: { maker: Google, width: 768, height: 1280, density: 320 }
nexus_5: { maker: Google, width: 1080, height: 1920, density: 480 }
nexus_7: { maker: Google, width: 800, height: 1280, density: 213 }
galaxy_s6: { maker: Samsung, width: 1440, height: 2560, density: 640 }
galaxy_s7: { maker: Samsung, width: 1440, height: 2560, density: 640 }
galaxy_s7_edge: { maker: Samsung, width: 1440, height: 2560, density: 640 }
galaxy_s8: { maker: Samsung, width: 1440, height: 2960, density: 640 }
galaxy_s9: { maker: Samsung, width: 1440, height: 2960, density: 640 }
galaxy_s10: { maker: Samsung, width: 1440, height: 3040, density: 640 }
small_phone: { width: 720, height: 1280, density: 320 }
# One of QEMU's own screen modes, so nothing is scaled.
desktop_720p: { width: 1280, height: 720, density: 160 }
tv_720p: { width: 1280, height: 720, density: 213, tv: true }
tv_1080p: { width: 1920, height: 1080, density: 320, tv: true }
