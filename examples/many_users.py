"""A restaurant's assistant that remembers each customer. The customers are invented, and the store is a temporary file.

It runs as it is. With ERSTWHILE_LLM_URL set to an OpenAI-compatible endpoint, that model writes the replies.
"""

from pathlib import Path
from tempfile import TemporaryDirectory

import httpx

from erstwhile import Memory, Settings

INSTRUCTIONS = "You take orders for a restaurant. Reply in a sentence or two."


def complete(messages: list[dict[str, str]]) -> str:
    """The reply of the configured model, if there is one. Your own model call goes here."""
    settings = Settings()
    if not settings.llm_url:
        return "Noted."
    response = httpx.post(
        settings.llm_url.rstrip("/").removesuffix("/chat/completions") + "/chat/completions",
        json={"messages": messages} | ({"model": settings.llm_model} if settings.llm_model else {}),
        headers={"Authorization": f"Bearer {settings.llm_key}"} if settings.llm_key else {},
        timeout=settings.llm_timeout,
    )
    return response.raise_for_status().json()["choices"][0]["message"]["content"]


def talk(memory: Memory, customer: str, session: str, *turns: str) -> None:
    """One conversation. Bound to the customer's scope, nothing in it can reach anyone else."""
    own = memory.within(f"customers/{customer}")
    messages: list[dict[str, str]] = []
    for turn in turns:
        messages.append({"role": "user", "content": turn})
        known = own.context(messages).text
        reply = complete([{"role": "system", "content": f"{INSTRUCTIONS}\n\n{known}"}, *messages])
        messages.append({"role": "assistant", "content": reply})
        own.add(messages, session=session, meta={"channel": "web"})  # only the new turns are stored
        print(f"{customer}: {turn}\n{known or '(nothing remembered)'}\nassistant: {reply}\n")


with TemporaryDirectory() as folder, Memory(Path(folder, "memory.db")) as memory:
    talk(memory, "ada", "monday", "I'm allergic to peanuts.", "A table for two at seven, please.")
    talk(memory, "bob", "monday", "I live in Leeds.")

    # Ada's allergy comes with her order, though she does not mention it. Bob's order brings nothing of hers.
    talk(memory, "ada", "friday", "One chicken satay, please.")
    talk(memory, "bob", "friday", "One chicken satay, please.")

    # Ada looks at what is known about her, and puts it right.
    ada = memory.within("customers/ada")
    ada.profile.correct(ada.profile().items[0], "I'm allergic to peanuts and cashews.")
    print("Ada's profile:", [item.text for item in ada.profile().items])

    # Bob closes his account.
    gone = memory.forget(scope="customers/bob")
    print(f"Deleted {gone.records} records of Bob's. Still here: {memory.scopes()}")
