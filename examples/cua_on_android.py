"""Gives a droidkiln device to a Cua agent, through the HTTP API.

pip install cua-agent
DROIDKILN_URL=http://127.0.0.1:6080 DROIDKILN_TOKEN=... python cua_on_android.py "Open Settings"
MODEL and MODEL_URL choose the model.
"""

import asyncio
import os
import sys

import httpx
from cua_agent import ComputerAgent
from cua_agent.computers import CustomComputerHandler
from cua_agent.types import ToolError

device = httpx.AsyncClient(
    base_url=f"{os.environ['DROIDKILN_URL']}/api/actions/",
    headers={"Authorization": f"Bearer {os.environ['DROIDKILN_TOKEN']}"},
    timeout=300,
)
view = {}


async def act(name, **arguments):
    answer = (await device.post(name, json=arguments)).json()
    if "error" in answer:
        raise ToolError("{message} {hint}".format(**answer["error"]))
    return answer


async def screenshot():
    view.update(await act("screenshot"))
    return view["image"]


async def dimensions():
    await screenshot()
    return view["width"], view["height"]


def point(x, y):
    """From the picture that the model saw to the screen's pixels."""
    x, y = min(max(x, 0), view["width"] - 1), min(max(y, 0), view["height"] - 1)
    return {"x": int(x / view["scale"]), "y": int(y / view["scale"])}


async def click(x, y, button):
    if button == "back":
        await act("back")
    else:
        await act("longPress" if button == "right" else "tap", **point(x, y))


async def double_click(x, y):
    tap = {"action": "tap", "arguments": {**point(x, y), "report": "nothing"}}
    await act("batch", steps=[tap, tap])


async def scroll(x, y, right, down):
    await act("swipe", **{"from": point(x, y), "to": point(x - right, y - down)})


async def drag(path):
    await act("drag", **{"from": point(**path[0]), "to": point(**path[-1])})


async def type_text(text):
    await act("type", text=text)


async def keypress(keys):
    for key in [keys] if isinstance(keys, str) else keys:
        await act("key", key=key)


async def main(task):
    functions = [screenshot, dimensions, click, double_click, scroll, drag, keypress]
    # Given the bare dictionary, Cua would tell the model a default size for the screen.
    computer = CustomComputerHandler({"type": type_text, **{f.__name__: f for f in functions}})
    agent = ComputerAgent(
        model=os.environ.get("MODEL", "openai/computer-use-preview"),
        api_base=os.environ.get("MODEL_URL"),
        tools=[computer],
        instructions="The screen is an Android device's. Its keys include BACK and HOME.",
        telemetry_enabled=False,
    )
    await screenshot()
    async for step in agent.run(task):
        for item in step["output"]:
            if item["type"] == "message":
                print(item["content"][0]["text"])


asyncio.run(main(" ".join(sys.argv[1:])))
