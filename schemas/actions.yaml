# Every action, once. `npm run generate` makes the types, the client, OpenAPI, the MCP tools, the
# commands and docs/actions.md from it.
#
#   core        listed by the MCP server by default
#   effect      read: changes nothing, so it may be repeated. input: must never be sent twice.
#               destructive: as input, and data may be lost.
#   needs       shell, files: a permission that a device can switch off. server: a droidkiln device.
#   arguments   JSON Schemas by name; `positional` gives their order on the command line
#   result      a JSON Schema; `shows` names the field that is printed for a person or a model
#   stream      the result comes many times, until the caller stops
#
# A string with `format: upload` is a file of the caller's; one with `format: download` is a file for
# the caller. Handlers see paths for both. `format: image` is a picture in base64.
version: 1

definitions:
  Point:
    description: In screen pixels, from the top left corner as the screen is turned now.
    type: object
    required: [x, y]
    properties:
      x: &coordinate { type: integer, minimum: 0, maximum: 16384 }
      y: *coordinate
  Size:
    type: object
    required: [width, height]
    properties: { width: { type: integer }, height: { type: integer } }
  Element:
    type: object
    required: [role, bounds, states, depth]
    properties:
      ref: { type: string, description: "As in `@e3`. Every control has one." }
      role: { type: string }
      text: { type: string, description: What it says. A password is masked. }
      label: { type: string, description: "Its description or hint, where that says more." }
      id: { type: string, description: Its resource id. }
      states: { type: array, items: { type: string } }
      depth: { type: integer }
      bounds:
        type: object
        required: [left, top, right, bottom]
        properties:
          left: { type: integer }
          top: { type: integer }
          right: { type: integer }
          bottom: { type: integer }
  Observation:
    type: object
    required: [text, app, hash, cut]
    properties:
      text: { type: string, description: The screen as a compact tree. }
      app: { type: string, description: The package in the foreground. }
      hash: { type: string, description: Equal for screens that say the same. }
      cut: { type: boolean, description: "`text` leaves lines out, and says so." }
      screen: { $ref: "#/definitions/Size" }
      elements: { type: array, items: { $ref: "#/definitions/Element" } }
  Acted:
    type: object
    required: [text]
    properties:
      text: { type: string, description: "What happened, and what `report` asked for." }
      changed: { type: boolean, description: Whether the screen changed. Absent if not looked at. }
      hash: { type: string }
  Done:
    type: object
    required: [text]
    properties: { text: { type: string } }
  Restored:
    type: object
    required: [text, elapsedMs]
    properties: { text: { type: string }, elapsedMs: { type: integer } }
  Recorded:
    type: object
    required: [text, file, durationMs, width, height, sound]
    properties:
      text: { type: string, description: "What was recorded, and where it is not as asked." }
      file: { type: string, format: download }
      durationMs: { type: integer }
      width: { type: integer }
      height: { type: integer }
      sound: { type: boolean }
  LogLines:
    type: object
    required: [text]
    properties:
      text: { type: string, description: Lines in logcat's threadtime format. }
      cut: { type: boolean }

shared:
  target:
    &target {
      type: string,
      minLength: 1,
      maxLength: 1000,
      description: "A ref such as `@e3`, or the text on it.",
    }
  x: &x { <<: *coordinate, description: "With `y`, in place of `target`: screen pixels." }
  y: &y { <<: *coordinate, description: "With `x`: screen pixels." }
  report: &report
    enum: [changed, diff, screen, nothing]
    default: changed
    description: "What to tell afterwards: whether the screen changed, what changed, all of it, or nothing."
  timeoutMs:
    &timeoutMs {
      type: integer,
      minimum: 0,
      maximum: 600000,
      default: 10000,
      description: The longest wait.,
    }
  durationMs:
    &durationMs { type: integer, minimum: 1, maximum: 60000, description: How long it takes. }
  direction: &direction { enum: [up, down, left, right] }
  package:
    &package {
      type: string,
      format: package,
      pattern: '^[A-Za-z]\w*(\.[A-Za-z]\w*)*$',
      maxLength: 255,
      description: The app's package name.,
    }
  text: &text { type: string, minLength: 1, maxLength: 1000 }
  path:
    &path {
      type: string,
      pattern: "^/",
      maxLength: 4096,
      description: An absolute path on the device.,
    }
  checkpoint:
    &checkpoint {
      type: string,
      pattern: '^[A-Za-z0-9][\w.-]{0,63}$',
      default: default,
      description: The checkpoint's name.,
    }
  logFilter: &logFilter
    package: { <<: *package, description: Only this app's lines. }
    tag: { type: string, maxLength: 200, description: Only this tag. }
    level:
      {
        enum: [verbose, debug, info, warn, error, fatal],
        default: info,
        description: The lowest level.,
      }
    contains: { <<: *text, description: Only lines with this text. }
  maxSize:
    &maxSize {
      type: integer,
      minimum: 0,
      maximum: 16384,
      description: The longest side in pixels. 0 keeps the screen's.,
    }
  span: &span { <<: *durationMs, minimum: 100, maximum: 600000, description: For how long. }
  recording: &recording
    durationMs: { <<: *span, default: 10000 }
    fps: { type: integer, minimum: 1, maximum: 60, default: 30, description: Frames a second. }
    maxSize: { <<: *maxSize, default: 1920 }
    sound: { type: boolean, default: true, description: Record the sound too. }
  recorded:
    &recorded { group: Video and TV, result: { $ref: "#/definitions/Recorded" }, shows: text }
  acted: &acted { effect: input, result: { $ref: "#/definitions/Acted" }, shows: text }
  done: &done { effect: input, result: { $ref: "#/definitions/Done" }, shows: text }
  restored:
    &restored {
      group: State,
      needs: server,
      effect: destructive,
      result: { $ref: "#/definitions/Restored" },
      shows: text,
    }
  targetErrors: &targetErrors [TARGET_NOT_FOUND, TARGET_AMBIGUOUS, REF_STALE, POINT_OFF_SCREEN]

actions:
  observe:
    group: See
    core: true
    effect: read
    description: Reads the screen as a text tree. Each control has a ref such as `@e3` for other actions.
    arguments:
      elements:
        { type: boolean, default: false, description: Also list the elements with their bounds. }
      maxLines:
        {
          type: integer,
          minimum: 1,
          maximum: 10000,
          default: 400,
          description: Where the text is cut.,
        }
      diff: { type: boolean, default: false, description: Only what changed since the last look. }
    result: { $ref: "#/definitions/Observation" }
    shows: text
    errors: [TREE_UNAVAILABLE]
  find:
    group: See
    effect: read
    description: Lists the elements on the screen that match.
    arguments:
      text: { <<: *text, description: Part of its text or label. }
      id: { <<: *text, description: Its resource id. }
      role: { <<: *text, description: "Its role, as `observe` prints it." }
    positional: [text]
    result:
      type: object
      required: [text, elements]
      properties:
        text: { type: string }
        elements: { type: array, items: { $ref: "#/definitions/Element" } }
    shows: text
    errors: [TARGET_NOT_FOUND]
  screenshot:
    group: See
    core: true
    effect: read
    description: Takes a picture. Points in other actions are screen pixels, so divide the picture's by `scale`.
    arguments:
      maxSize: { <<: *maxSize, default: 1280 }
      format: { enum: [png, jpeg], default: png }
      marks: { type: boolean, default: false, description: Draw each control's ref on it. }
    result:
      type: object
      required: [text, image, mimeType, width, height, screen, scale]
      properties:
        text: { type: string, description: Both sizes and the scale. }
        image: { type: string, format: image }
        mimeType: { type: string }
        width: { type: integer }
        height: { type: integer }
        screen: { $ref: "#/definitions/Size" }
        scale: { type: number, description: Picture pixels per screen pixel. }
    shows: text
  currentApp:
    group: See
    effect: read
    description: Names the app and activity in the foreground.
    result:
      type: object
      required: [package]
      properties: { package: { type: string }, activity: { type: string } }
  notifications:
    group: See
    effect: read
    description: Lists the notifications.
    result:
      type: object
      required: [notifications]
      properties:
        notifications:
          type: array
          items:
            type: object
            required: [package]
            properties:
              { package: { type: string }, title: { type: string }, text: { type: string } }
  clipboard:
    group: See
    effect: input
    description: Reads the clipboard, or with `text` sets it.
    arguments:
      text: { type: string, maxLength: 10000, description: The new content. }
    positional: [text]
    result: { $ref: "#/definitions/Done" }
    shows: text
    errors: [CLIPBOARD_UNAVAILABLE]
  status:
    group: See
    effect: read
    description: Describes the device and its screen.
    result:
      type: object
      required: [android, api, model, abis, screen, density, rotation, tree]
      properties:
        android: { type: string }
        api: { type: integer }
        model: { type: string }
        abis: { type: array, items: { type: string } }
        screen: { $ref: "#/definitions/Size" }
        density: { type: integer }
        rotation: { type: integer, description: In degrees. }
        tree: { enum: [resident, dump], description: Where observations come from. }
  logcat:
    group: See
    effect: read
    description: Reads the last lines of the log.
    arguments:
      <<: *logFilter
      lines: { type: integer, minimum: 1, maximum: 100000, default: 100 }
    result: { $ref: "#/definitions/LogLines" }
    shows: text
  followLogcat:
    group: See
    effect: read
    stream: true
    description: Streams the log from now on.
    arguments: *logFilter
    result: { $ref: "#/definitions/LogLines" }
    shows: text

  tap:
    <<: *acted
    group: Act
    core: true
    description: Taps a control or a point.
    arguments: { target: *target, x: *x, y: *y, report: *report }
    positional: [target]
    errors: *targetErrors
  longPress:
    <<: *acted
    group: Act
    description: Presses and holds a control or a point.
    arguments:
      {
        target: *target,
        x: *x,
        y: *y,
        durationMs: { <<: *durationMs, default: 800 },
        report: *report,
      }
    positional: [target]
    errors: *targetErrors
  type:
    <<: *acted
    group: Act
    core: true
    description: Types any text into a field. It is appended unless `clear` is set.
    arguments:
      text: { type: string, maxLength: 10000 }
      target: { <<: *target, description: "The field's ref or text. Default: the one in focus." }
      clear: { type: boolean, default: false, description: Replace what is there. }
      submit: { type: boolean, default: false, description: Press Enter afterwards. }
      report: *report
    required: [text]
    positional: [text]
    errors: [TARGET_NOT_FOUND, TARGET_AMBIGUOUS, REF_STALE, NO_FIELD_IN_FOCUS, TEXT_NOT_TYPABLE]
  key:
    <<: *acted
    group: Act
    core: true
    description: Presses a key, such as back, home, enter or KEYCODE_VOLUME_UP.
    arguments:
      key: { type: [string, integer], description: A name or an Android key code. }
      repeat: { type: integer, minimum: 1, maximum: 1000, default: 1 }
      holdMs: { <<: *durationMs, description: How long each press is held. }
      report: *report
    required: [key]
    positional: [key]
    errors: [KEY_UNKNOWN]
  swipe:
    <<: *acted
    group: Act
    description: Moves a finger in a direction, or between two points.
    arguments:
      direction: { <<: *direction, description: The way the finger moves. }
      from: { $ref: "#/definitions/Point" }
      to: { $ref: "#/definitions/Point" }
      durationMs: { <<: *durationMs, default: 200 }
      report: *report
    positional: [direction]
    errors: [POINT_OFF_SCREEN]
  drag:
    <<: *acted
    group: Act
    description: Holds something, moves it, and lets go.
    arguments:
      from:
        &place {
          anyOf: [*target, { $ref: "#/definitions/Point" }],
          description: "A ref, a text or a point.",
        }
      to: *place
      durationMs: { <<: *durationMs, default: 600 }
      report: *report
    required: [from, to]
    positional: [from, to]
    errors: *targetErrors
  scroll:
    <<: *acted
    group: Act
    core: true
    description: Scrolls to show what lies in a direction.
    arguments:
      direction: { <<: *direction, default: down }
      target:
        &list { <<: *target, description: "What to scroll. Default: the largest thing that can." }
      amount:
        {
          type: number,
          exclusiveMinimum: 0,
          maximum: 1,
          default: 0.7,
          description: The share of its size.,
        }
      report: *report
    positional: [direction]
    errors: *targetErrors
  scrollTo:
    <<: *acted
    group: Act
    description: Scrolls until a text is on the screen.
    arguments:
      text: *text
      direction: { <<: *direction, default: down }
      target: *list
      maxScrolls: { type: integer, minimum: 1, maximum: 200, default: 20 }
      report: *report
    required: [text]
    positional: [text]
    errors: [TARGET_NOT_FOUND]
  home:
    {
      <<: *acted,
      group: Act,
      description: Goes to the home screen.,
      arguments: { report: *report },
    }
  back: { <<: *acted, group: Act, description: Goes back., arguments: { report: *report } }
  recents:
    { <<: *acted, group: Act, description: Shows the recent apps., arguments: { report: *report } }
  rotate:
    <<: *acted
    group: Act
    description: Turns the screen.
    arguments:
      degrees:
        {
          enum: [0, 90, 180, 270],
          description: "From its natural position. Default: a quarter turn further.",
        }
      report: *report
    positional: [degrees]
  setResolution:
    <<: *acted
    group: Act
    description: Changes the screen's size or density. With no arguments, restores both.
    arguments:
      width: &side { type: integer, minimum: 200, maximum: 8192 }
      height: *side
      density: { type: integer, minimum: 72, maximum: 1000 }
      report: *report
    positional: [width, height]
  openUrl:
    <<: *acted
    group: Act
    description: Opens a web address or a deep link on the device.
    arguments:
      url: { type: string, pattern: "^[A-Za-z][A-Za-z0-9+.-]*:", maxLength: 8000 }
      package: { <<: *package, description: The app to open it in. }
      report: *report
    required: [url]
    positional: [url]
    errors: [ACTIVITY_NOT_FOUND]
  intent:
    <<: *acted
    group: Act
    needs: shell
    description: Sends an intent.
    arguments:
      action: { <<: *text, description: As in android.intent.action.VIEW. }
      to: { enum: [activity, broadcast, service], default: activity }
      data: { type: string, maxLength: 8000 }
      mimeType: *text
      package: *package
      component: { <<: *text, description: As in com.shop/.MainActivity. }
      categories: { type: array, maxItems: 20, items: *text }
      extras:
        {
          type: object,
          maxProperties: 100,
          additionalProperties: { type: [string, number, boolean] },
        }
      report: *report
    positional: [action]
    errors: [ACTIVITY_NOT_FOUND]
  batch:
    group: Act
    core: true
    effect: input
    description: Runs actions in order, with no other caller's between them. Stops at the first error.
    arguments:
      steps:
        type: array
        minItems: 1
        maxItems: 100
        description: 'As in `[{"action": "tap", "arguments": {"target": "@e3"}}]`. No step carries a file or streams.'
        items:
          type: object
          required: [action]
          properties:
            { action: { type: string }, arguments: { type: object, additionalProperties: true } }
    required: [steps]
    positional: [steps]
    result:
      type: object
      required: [text, results]
      properties:
        text: { type: string }
        results: { type: array, items: { type: object, additionalProperties: true } }
    shows: text

  waitFor:
    <<: *acted
    group: Wait
    core: true
    effect: read
    description: Waits until a text is on the screen, or with `gone` until it is not.
    arguments:
      text: *text
      gone: { type: boolean, default: false }
      timeoutMs: *timeoutMs
      report: *report
    required: [text]
    positional: [text]
    errors: [WAIT_TIMEOUT]
  waitForIdle:
    <<: *acted
    group: Wait
    effect: read
    description: Waits until the screen has stayed the same for a while.
    arguments:
      quietMs: { <<: *durationMs, default: 500, description: For how long. }
      timeoutMs: *timeoutMs
      report: *report
    errors: [WAIT_TIMEOUT]
  waitForChange:
    <<: *acted
    group: Wait
    effect: read
    description: Waits until the screen differs.
    arguments:
      hash:
        {
          type: string,
          maxLength: 64,
          description: "From an earlier result. Default: the screen as it is now.",
        }
      timeoutMs: *timeoutMs
      report: *report
    positional: [hash]
    errors: [WAIT_TIMEOUT]
  waitForPixels:
    group: Wait
    effect: read
    description: Waits until the picture differs, or with `still` until it rests. It needs no tree.
    arguments:
      hash:
        {
          type: string,
          pattern: "^[0-9a-f]{16}$",
          description: "From an earlier `waitForPixels`. Default: the picture as it is now.",
        }
      still: { type: boolean, default: false, description: Wait for it to stop changing. }
      quietMs: { <<: *durationMs, default: 500, description: "With `still`: for how long." }
      timeoutMs: *timeoutMs
    positional: [hash]
    result:
      type: object
      required: [text, hash]
      properties: { text: { type: string }, hash: { type: string } }
    errors: [WAIT_TIMEOUT]

  remote:
    <<: *acted
    group: Video and TV
    description: Presses a TV remote's keys, in order.
    arguments:
      keys:
        type: array
        minItems: 1
        maxItems: 1000
        items: { type: string, maxLength: 1000 }
        description: >-
          Each is up, down, left, right, ok, back, home, menu, play-pause, rewind, fast-forward or
          a Linux name such as KEY_A. `down*3` repeats, `ok:800ms` holds, and `ok:down` holds until `ok:up`.
      gapMs: { <<: *durationMs, minimum: 0, default: 150, description: The pause between presses. }
      report: *report
    required: [keys]
    positional: [keys]
    errors: [KEY_UNKNOWN, INPUT_REFUSED]
  record:
    <<: *recorded
    effect: input
    description: Records the screen as an MP4, with sound on an emulator. Cancelling it gives a shorter one.
    arguments: *recording
    errors: [RECORDING_BUSY, RECORDING_FAILED]
  startRecording:
    <<: *done
    group: Video and TV
    description: Begins to record, and returns at once so that other actions can follow.
    arguments:
      <<: *recording
      durationMs: { <<: *span, default: 600000, description: When it ends by itself. }
    errors: [RECORDING_BUSY, RECORDING_FAILED]
  stopRecording:
    <<: *recorded
    effect: input
    description: Ends the recording and gives its MP4. If none runs, gives the last one.
    errors: [RECORDING_NOT_FOUND, RECORDING_FAILED]
  frames:
    group: Video and TV
    effect: read
    stream: true
    description: Gives each distinct frame as a PNG, named by the device's time.
    arguments:
      durationMs: { <<: *span, default: 2000 }
      maxSize: { <<: *maxSize, default: 0 }
    result:
      type: object
      required: [file, timeUs]
      properties:
        file: { type: string, format: download }
        timeUs: { type: integer, description: Microseconds since 1970. }
    shows: file
  safeArea:
    group: Video and TV
    effect: read
    description: Counts the pixels near each edge that are not background, and marks them in a picture. A TV may cut them off.
    arguments:
      background:
        {
          type: string,
          pattern: "^#?[0-9A-Fa-f]{6}$",
          description: "As in #101418. Default: the commonest colour near the edges.",
        }
      marginPercent:
        { type: number, minimum: 1, maximum: 25, default: 5, description: Of the width or height. }
      tolerance:
        {
          type: integer,
          minimum: 0,
          maximum: 255,
          default: 16,
          description: "How far red, green and blue may each be from the background's.",
        }
    result:
      type: object
      required: [text, clear, background, counts, image]
      properties:
        text: { type: string }
        clear: { type: boolean, description: Only background lies there. }
        background: { type: string }
        counts:
          type: object
          required: [top, bottom, left, right, total]
          properties:
            top: { type: integer }
            bottom: { type: integer }
            left: { type: integer }
            right: { type: integer }
            total: { type: integer }
        image: { type: string, format: image }
    shows: text
  enableGrpc:
    <<: *done
    group: Video and TV
    description: Turns on gRPC in an emulator that droidkiln did not start, such as Vega's. The device is avd:5554 unless named.
    arguments:
      port:
        {
          type: integer,
          minimum: 1024,
          maximum: 65535,
          default: 8554,
          description: The port to ask for. The emulator may choose another.,
        }
    errors: [CONSOLE_REFUSED]

  install:
    group: Apps and files
    effect: input
    needs: files
    description: Installs an app from an APK, or from its splits.
    arguments:
      apks:
        {
          type: array,
          minItems: 1,
          maxItems: 100,
          items: { type: string, format: upload },
          description: Files or URLs.,
        }
      grant: { type: boolean, default: true, description: Grant its runtime permissions. }
      downgrade: { type: boolean, default: false, description: Allow an older version. }
    required: [apks]
    positional: [apks]
    result:
      type: object
      required: [text, package]
      properties: { text: { type: string }, package: { type: string } }
    shows: text
    errors: [INSTALL_FAILED]
  uninstall:
    <<: *done
    group: Apps and files
    effect: destructive
    description: Removes an app and its data.
    arguments: { package: *package }
    required: [package]
    positional: [package]
    errors: [APP_NOT_FOUND]
  launch:
    <<: *acted
    group: Apps and files
    core: true
    description: Opens an app.
    arguments:
      package: *package
      restart: { type: boolean, default: false, description: Stop it first. }
      report: *report
    required: [package]
    positional: [package]
    errors: [APP_NOT_FOUND, ACTIVITY_NOT_FOUND]
  stopApp:
    <<: *done
    group: Apps and files
    description: Stops an app.
    arguments: { package: *package }
    required: [package]
    positional: [package]
    errors: [APP_NOT_FOUND]
  clearData:
    <<: *done
    group: Apps and files
    effect: destructive
    description: Deletes an app's data.
    arguments: { package: *package }
    required: [package]
    positional: [package]
    errors: [APP_NOT_FOUND]
  apps:
    group: Apps and files
    core: true
    effect: read
    description: Lists the packages that can be launched.
    arguments:
      all: { type: boolean, default: false, description: Every installed package. }
    result:
      type: object
      required: [packages]
      properties: { packages: { type: array, items: { type: string } } }
    shows: packages
  permissions:
    group: Apps and files
    effect: input
    description: Lists an app's runtime permissions, after granting or revoking any that are named.
    arguments:
      package: *package
      grant:
        &permissions {
          type: array,
          maxItems: 100,
          items: { type: string, pattern: '^[A-Za-z][\w.]*$' },
          description: As in CAMERA or android.permission.CAMERA.,
        }
      revoke: *permissions
    required: [package]
    positional: [package]
    result:
      type: object
      required: [granted, denied]
      properties:
        granted: { type: array, items: { type: string } }
        denied: { type: array, items: { type: string } }
    errors: [APP_NOT_FOUND]
  push:
    <<: *done
    group: Apps and files
    effect: destructive
    needs: files
    description: Copies a file to the device.
    arguments: { file: { type: string, format: upload }, path: *path }
    required: [file, path]
    positional: [file, path]
  pull:
    group: Apps and files
    effect: read
    needs: files
    description: Copies a file from the device.
    arguments: { path: *path }
    required: [path]
    positional: [path]
    result:
      type: object
      required: [file, size]
      properties: { file: { type: string, format: download }, size: { type: integer } }
    errors: [FILE_NOT_FOUND]
  shell:
    group: Apps and files
    effect: destructive
    needs: shell
    description: Runs a line in the device's shell.
    arguments:
      command: { type: string, minLength: 1, maxLength: 60000 }
      timeoutMs: { <<: *timeoutMs, minimum: 1, default: 30000 }
    required: [command]
    positional: [command]
    result:
      type: object
      required: [status, stdout, stderr]
      properties:
        status: { type: integer }
        stdout: { type: string }
        stderr: { type: string }
        cut: { type: boolean, description: The output was over its limit. }
  tune:
    <<: *done
    group: Apps and files
    description: "Applies the defaults for automation: animations off, screen on, no lock screen."
  setTimezone:
    <<: *done
    group: Apps and files
    description: Sets the time zone, and stops the network from setting it back.
    arguments:
      zone: { type: string, maxLength: 64, description: "An IANA name, as in Europe/Berlin." }
    required: [zone]
    positional: [zone]
    errors: [SETTING_NOT_KEPT]
  setup:
    <<: *done
    group: Apps and files
    needs: files
    description: >-
      Installs the resident tree server, which makes observing fast and lets `type` take any text.
      While it runs, anything on the device's network can drive the device. droidkiln's images with root run it already.
    arguments:
      remove: { type: boolean, default: false, description: Stop and remove it instead. }

  checkpoint:
    <<: *restored
    effect: input
    description: Saves memory and disks under a name. The device runs on.
    arguments: { name: *checkpoint }
    positional: [name]
  rollback:
    <<: *restored
    description: Returns to a checkpoint.
    arguments: { name: *checkpoint }
    positional: [name]
    errors: [CHECKPOINT_NOT_FOUND]
  reset:
    <<: *restored
    description: Returns to the image. All changes are lost.
    arguments:
      forget: { type: boolean, description: Also deletes the checkpoints. }
      savable: { type: boolean, description: "Gives an emulator its own disks, for checkpoints." }
  suspend:
    { <<: *restored, effect: input, description: Saves memory and disks and ends the engine. }
  resume: { <<: *restored, effect: input, description: Continues a suspended device. }
  resize:
    <<: *restored
    effect: input
    description: Grows the data disk. Android reboots.
    arguments: { size: { type: string, maxLength: 20, description: "The new size, as in 16G." } }
    required: [size]
    positional: [size]
    errors: [RESIZE_UNSUPPORTED]
