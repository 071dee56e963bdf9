from nner_jax.system.progress import Forecast


def test_no_time_is_foretold_from_compilation():
    now = 0
    forecast, said = Forecast(1000, lambda: now), []
    for step in range(1, 301):
        now += 40 if step in (1, 2, 9) else 0.1
        said.append(forecast.left(step))
    assert not any(said[:100])
    assert said[-1] == "0:01:10 left"
