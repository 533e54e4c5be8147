name: droidkiln
description: Android device images as code
runtime:
  name: nodejs
  options:
    typescript: false
# Compiled from stacks/program.ts by `npm install` and `npm run build`.
main: dist/program.js
stackConfigDir: stacks
