// Turns a sentence into actions, with any model behind an OpenAI-style chat endpoint.
//   MODEL_URL=http://127.0.0.1:11434/v1 MODEL=NAME npx tsx ask-a-model.ts "Turn on dark mode"
// MODEL_API_KEY is sent if it is set. The device is found as the commands find it.
import { DroidkilnError, present, toolDefinitions } from "droidkiln/client";
import { openDevice } from "droidkiln/local";

interface Reply {
  content?: string;
  tool_calls?: { id: string; function: { name: string; arguments: string } }[];
}

const MOST_TURNS = 30;
const { MODEL_URL, MODEL, MODEL_API_KEY } = process.env;
const sentence = process.argv.slice(2).join(" ");
if (!MODEL_URL || !MODEL || !sentence) throw new Error("Set MODEL_URL and MODEL, and give a task.");

// Text is enough here, and a batch could hold a shell command.
const tools = toolDefinitions("openai").filter(
  (tool) => !["screenshot", "batch"].includes(tool.function.name),
);
const device = await openDevice();

async function ask(messages: object[]): Promise<Reply> {
  const response = await fetch(`${MODEL_URL}/chat/completions`, {
    method: "POST",
    headers: {
      "content-type": "application/json",
      ...(MODEL_API_KEY && { authorization: `Bearer ${MODEL_API_KEY}` }),
    },
    body: JSON.stringify({ model: MODEL, messages, tools }),
    signal: AbortSignal.timeout(120_000),
  });
  if (!response.ok) throw new Error(`The model's server says: ${await response.text()}`);
  const { choices } = (await response.json()) as { choices: [{ message: Reply }] };
  return choices[0].message;
}

/** A mistake goes back to the model, which can mend it. */
async function act(name: string, json: string): Promise<string> {
  if (!tools.some((tool) => tool.function.name === name)) return `There is no tool ${name}.`;
  try {
    const args = JSON.parse(json || "{}") as Record<string, unknown>;
    return present(name, args, await device.call(name, args)).text;
  } catch (error) {
    return error instanceof DroidkilnError ? `${error.message} ${error.hint}` : String(error);
  }
}

try {
  const messages: object[] = [
    { role: "system", content: "You drive an Android device. When the task is done, say so." },
    { role: "user", content: `${sentence}\n\nThe screen:\n${(await device.observe()).text}` },
  ];
  for (let turn = 1; ; turn++) {
    const reply = await ask(messages);
    messages.push(reply);
    if (reply.content) console.log(reply.content);
    if (!reply.tool_calls?.length) break;
    if (turn > MOST_TURNS) throw new Error(`Not done after ${MOST_TURNS} turns.`);
    for (const { id, function: call } of reply.tool_calls) {
      console.error(`> ${call.name} ${call.arguments}`);
      messages.push({
        role: "tool",
        tool_call_id: id,
        content: await act(call.name, call.arguments),
      });
    }
  }
} finally {
  await device.close();
}
