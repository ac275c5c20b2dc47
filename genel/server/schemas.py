"""The JSON of requests and responses, from which the OpenAPI description is made."""

from typing import Annotated, Literal

from fastapi import Query
from pydantic import BaseModel, Field

Find = Annotated[
    Literal["names", "concepts", "all"] | None,
    Query(description="What raw text is searched for, in place of the server's setting."),
]


class MentionIn(BaseModel, extra="allow"):
    start: int = Field(description="In Unicode code points.")
    end: int
    candidates: list[str] | None = Field(None, description="Titles to which the answer is limited.")


class DocumentIn(BaseModel, extra="allow"):
    id: str | int | None = None
    text: str = Field(examples=["Paris Hilton flew to Paris."])
    mentions: list[MentionIn] | None = Field(None, description="Leave this out to have them found.", examples=[None])


class AlternativeOut(BaseModel):
    title: str
    url: str | None
    score: float
    page_id: str | None = None
    entity_id: str | None = None


class LinkOut(BaseModel):
    start: int
    end: int
    title: str | None = Field(description="Null for NOT_FOUND.")
    url: str | None = Field(description="Null too for an entity of your own that has none.")
    score: float = Field(description="The probability that the best alternative is right.")
    alternatives: list[AlternativeOut]
    beam_score: float
    type: str | None = None
    entity_id: str | None = None
    description: str | None = None
    page_id: str | None = Field(None, description="Wikipedia's.")
    kb: str | None = Field(None, description="Where there are several, the one that the answer is from.")


class DocumentOut(BaseModel):
    id: str | int
    text: str
    mentions: list[LinkOut]
