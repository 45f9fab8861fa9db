"""What the service and its client exchange."""

from typing import Literal, Self

from pydantic import BaseModel, Field, model_validator

Region = Literal["tokyo", "shanghai", "dublin"]


class Resources(BaseModel):
    cpu: float = Field(default=0.5, ge=0.1, le=16, description="Processor cores")
    memory: int = Field(default=256, ge=64, description="Memory in megabytes")

    @model_validator(mode="after")
    def has_memory_for_its_cores(self) -> Self:
        if self.memory < 128 * self.cpu:
            raise ValueError("each core needs 128 MB")
        return self


class Plan(BaseModel):
    image: str = Field(description="The container image")
    region: Region = Field(default="tokyo", description="Where it runs")
    replicas: int = Field(default=1, ge=0, description="How many copies run")
    resources: Resources = Field(default_factory=Resources, description="What each copy gets")


class _Named(BaseModel):
    name: str


class App(Plan, _Named):
    release: int = 0
