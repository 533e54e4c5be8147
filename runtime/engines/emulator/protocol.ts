import { fromJSON, load, type MethodDefinition } from "@grpc/proto-loader";

export const SERVICE = "android.emulation.control.EmulatorController";

const field = (id: number, type = "int32"): { id: number; type: string } => ({ id, type });
const rpc = (
  requestType: string,
  responseType = "Empty",
): { requestType: string; responseType: string; comment: string } => ({
  requestType,
  responseType,
  comment: "",
});

/** The few fields that we use of emulator_controller.proto, by their numbers there. */
const messages = {
  nested: {
    ImageFormat: { fields: { format: field(1), width: field(3), height: field(4) } },
    Image: {
      fields: {
        format: field(1, "ImageFormat"),
        image: field(4, "bytes"),
        timestampUs: field(6, "uint64"),
      },
    },
    AudioFormat: { fields: { samplingRate: field(1), channels: field(2), format: field(3) } },
    AudioPacket: { fields: { timestamp: field(2, "uint64"), audio: field(3, "bytes") } },
    Touch: { fields: { x: field(1), y: field(2), pressure: field(4) } },
    TouchEvent: { fields: { touches: { ...field(1, "Touch"), rule: "repeated" } } },
    KeyboardEvent: {
      fields: {
        ...{ codeType: field(1), eventType: field(2), keyCode: field(3) },
        ...{ key: field(4, "string"), text: field(5, "string") },
      },
    },
    ClipData: { fields: { text: field(1, "string") } },
    VmRunState: { fields: { state: field(1) } },
    Entry: { fields: { key: field(1, "string"), value: field(2, "string") } },
    EntryList: { fields: { entry: { ...field(1, "Entry"), rule: "repeated" } } },
    EmulatorStatus: { fields: { hardwareConfig: field(5, "EntryList") } },
    Empty: { fields: {} },
    Controller: {
      methods: {
        getStatus: rpc("Empty", "EmulatorStatus"),
        getScreenshot: rpc("ImageFormat", "Image"),
        streamScreenshot: rpc("ImageFormat", "Image"),
        streamAudio: rpc("AudioFormat", "AudioPacket"),
        sendTouch: rpc("TouchEvent"),
        sendKey: rpc("KeyboardEvent"),
        getClipboard: rpc("Empty", "ClipData"),
        setClipboard: rpc("ClipData"),
        setVmState: rpc("VmRunState"),
      },
    },
  },
};

export type Method = keyof typeof messages.nested.Controller.methods;
export type Methods = Record<Method, MethodDefinition<object, object>>;

/** A fork may number its fields otherwise, so the emulator's own file comes first. */
export async function loadMethods(protoFile?: string): Promise<Methods> {
  const options = { longs: Number };
  const theirs = protoFile ? await load(protoFile, options).catch(() => undefined) : undefined;
  return { ...(fromJSON(messages, options).Controller as Methods), ...theirs?.[SERVICE] };
}
