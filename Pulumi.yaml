name: droidkiln
description: Android device images as code
runtime:
  name: nodejs
  options:
    typescript: false
    # Pulumi's SDK would otherwise call its own engine through `https_proxy`.
    nodeargs: --import "data:text/javascript,process.env.no_grpc_proxy='127.0.0.1'"
# Compiled from stacks/program.ts by `npm install` and `npm run build`.
main: dist/program.js
stackConfigDir: stacks
