"""What the rest of NavLens knows about an agent."""

from typing import Any, Protocol

from ..recordings.errors import NavLensError
from ..recordings.schema import Decision, Observation

MAX_INSTRUCTION_CHARACTERS = 1000


class Agent(Protocol):
    def reset(self) -> None:
        """Forget the walk so far."""
        ...

    def instruct(self) -> None:
        """Take the next observation's instruction as a new one, keeping the memory of the walk."""
        ...

    def decide(self, observation: Observation) -> Decision: ...

    def describe(self) -> dict[str, Any]:
        """The `Header` fields that say which agent this is."""
        ...


def needs_depth(agent: Agent) -> bool:
    """Whether its robot has a depth camera."""
    return getattr(agent, "needs_depth", False)


def check_instruction(text: str) -> str:
    """The instruction with its white space tidied, or an error that says what is wrong with it."""
    text = " ".join(text.encode(errors="replace").decode().split())
    if not any(character.isalnum() for character in text):
        raise NavLensError('The instruction is empty. Say where to go, such as "Walk to the sofa".')
    if len(text) > MAX_INSTRUCTION_CHARACTERS:
        raise NavLensError(
            f"The instruction has {len(text):,} characters and the limit is {MAX_INSTRUCTION_CHARACTERS:,}. "
            "Give the first part now and the rest as a follow-up."
        )
    return text
