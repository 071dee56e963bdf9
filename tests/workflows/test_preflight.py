import jax

from nner_jax.config import resolve
from nner_jax.config.loading import Command
from nner_jax.devices.mesh import mesh_of
from nner_jax.system.paths import as_path
from nner_jax.workflows import preflight
from nner_jax.workflows.job import begun
from tests import helpers
from tests.helpers import documents


def test_exchanged_bytes():
    hlo = """
      %a = (f32[10,2]{1,0}, bf16[4]{0}) all-reduce(%x, %y), channel_id=1, to_apply=%sum
      %again = (f32[10,2]{1,0}, bf16[4]{0}) all-reduce(%v, %w), channel_id=1
      %b = (f32[1], f32[8]) all-gather-start(%z)
      %c = f32[8]{0} all-gather-done(%b)
      %d = f32[999] add(%all-reduce.1, %c)
    """
    assert preflight.exchanged_bytes(hlo) == 80 + 8 + 32


def test_the_preflight_has_a_step_for_a_teacher_without_annotations(trained, tmp_path):
    (text := tmp_path / "text.txt").write_text("\n".join(each.text for each in documents()))
    config = resolve(helpers.tiny_config(""), {"teacher": trained, "data.unlabelled": text})
    with begun(config, as_path(tmp_path / "run"), Command()) as job:
        steps = list(preflight.steps(job.experiment_on([]), mesh_of(jax.devices())))
    assert [(name, shape) for name, shape, *_ in steps] == [
        ("train", "3x16"),
        ("predict", "192x16"),
    ]
