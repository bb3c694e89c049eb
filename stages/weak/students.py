"""A student's settings and teachers, for its first training and for refinement."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import torch

from eventcap.core.files import write_json
from eventcap.data.store import FeatureStore
from eventcap.proposals.bmn import Bmn
from eventcap.proposals.distillation import (
    Distillation,
    DistillationConfig,
    Pupil,
    StudentConfig,
    distil,
    gate_weights,
)
from eventcap.proposals.lessons import Lessons
from eventcap.training import team
from eventcap.training.config import Job, TrainConfig
from stages.common.params import load_params
from stages.weak.paths import GATES, LESSONS
from stages.weak.proposers import BmnSettings, footage_of


@dataclass(frozen=True)
class Course:
    bmn: BmnSettings
    loss: DistillationConfig
    train: TrainConfig
    student: StudentConfig

    @classmethod
    def of(cls, student: str) -> "Course":
        return cls(
            load_params("bmn", BmnSettings),
            load_params("student.loss", DistillationConfig),
            load_params("student.train", TrainConfig),
            load_params(f"student.models.{student}", StudentConfig),
        )

    @property
    def lessons(self) -> dict[str, Path]:
        return {name: LESSONS / f"{name}.safetensors" for name in self.student.teachers}

    def teach(
        self,
        name: str,
        store: FeatureStore,
        training: Sequence[Pupil],
        heldout: Sequence[Pupil],
        job: Job,
    ) -> Bmn:
        """Train a new student, and write its gate's weights."""
        torch.manual_seed(job.seed)  # whatever came before, in an unbroken run or a resumed one
        student = self.bmn.build(store, footage_of("train", store))
        lessons = {teacher: Lessons.load(path) for teacher, path in self.lessons.items()}
        model = Distillation(student, lessons, self.student.gate == "learned", self.loss)
        history = distil(model, training, heldout, self.train, job)
        if team.leads():
            write_json(GATES / f"{name}.json", gate_weights(history))
        return student
