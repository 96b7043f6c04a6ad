"""Deep features, on the real default model."""

import sys

import numpy as np
import pytest
from PIL import Image
from threadpoolctl import threadpool_limits

from chromind import ChromindError
from chromind.features import MeasureSettings, measure


@pytest.fixture
def pictures(tmp_path):
    rng = np.random.default_rng(0)
    for name, size in {"square": (224, 224), "wide": (500, 120)}.items():
        blobs = Image.fromarray(rng.integers(256, size=(6, 6, 3), dtype=np.uint8))
        blobs.resize(size, Image.Resampling.BICUBIC).save(tmp_path / f"{name}.png")
    return tmp_path


def test_the_values_are_the_models_own_whatever_the_batch(pictures):
    torch, transformers = pytest.importorskip("torch"), pytest.importorskip("transformers")
    table = measure(pictures, "deep").table.set_index("file")
    assert table.filter(like="deep_").shape == (2, 3 * 3 * 384)
    pixels = np.asarray(Image.open(pictures / "square.png")) / 255
    pixels = (pixels - [0.485, 0.456, 0.406]) / [0.229, 0.224, 0.225]
    model = transformers.AutoModel.from_pretrained("facebook/dinov2-small")
    with torch.no_grad(), threadpool_limits(1):
        output = model(
            torch.tensor(pixels).float().permute(2, 0, 1)[None], output_hidden_states=True
        )
    expected = {
        "deep_12_token_": output.pooler_output[0],
        "deep_8_mean_": output.hidden_states[8][0, 1:].mean(0),
        "deep_4_spread_": output.hidden_states[4][0, 1:].std(0, correction=0),
    }
    for prefix, values in expected.items():
        np.testing.assert_allclose(table.filter(like=prefix).loc["square.png"], values, atol=1e-3)


def test_a_convolutional_model_loads_from_a_folder(pictures, tmp_path_factory):
    transformers = pytest.importorskip("transformers")
    folder = tmp_path_factory.mktemp("model")
    settings = MeasureSettings(("deep",), deep_model=str(folder))
    with pytest.raises(ChromindError, match="as a vision model"):
        measure(pictures, settings=settings)
    config = transformers.ResNetConfig(embedding_size=4, hidden_sizes=[4, 6, 8], depths=[1, 1, 1])
    transformers.ResNetModel(config).save_pretrained(folder)
    (folder / "preprocessor_config.json").write_text('{"size": {"shortest_edge": 64}}')
    values = measure(pictures, settings=settings).table.filter(like="deep_")
    assert values.shape == (2, 2 * (4 + 6 + 8))
    assert not np.allclose(values.iloc[0], values.iloc[1])


def test_without_the_extra_the_error_gives_the_install_command(cli, pictures, monkeypatch):
    monkeypatch.setitem(sys.modules, "torch", None)
    outcome = cli("measure", pictures, "--features", "deep", "--deep-model", pictures)
    assert outcome.status == 2 and 'pip install ".[deep]"' in outcome.err


def test_the_revision_is_recorded(pictures):
    pytest.importorskip("transformers")
    result = measure(pictures / "wide.png", "deep")
    recorded = MeasureSettings.from_text(result.table["measured_with"][0])
    assert len(bytes.fromhex(recorded.deep_revision)) == 20  # a commit


def test_a_network_that_masks_sees_every_patch_and_is_known_by_content(pictures, tmp_path_factory):
    transformers = pytest.importorskip("transformers")
    folder = tmp_path_factory.mktemp("model")
    config = transformers.ViTMAEConfig(
        hidden_size=8, num_hidden_layers=3, num_attention_heads=2, image_size=64
    )
    transformers.ViTMAEModel(config).save_pretrained(folder)
    (folder / "preprocessor_config.json").write_text('{"size": 64}')
    settings = MeasureSettings("deep", deep_model=folder)
    first, second = (measure(pictures, settings=settings) for _ in range(2))
    assert first.table.equals(second.table)
    black = np.zeros((64, 64))
    spotted = [np.kron(spot.reshape(4, 4), np.ones((16, 16))) for spot in np.eye(16)]
    values = measure([black, *spotted], settings=settings).table.filter(like="deep_").to_numpy()
    assert (np.abs(values[1:] - values[0]).max(axis=1) > 1e-3).all()

    transformers.ViTMAEModel(config).save_pretrained(folder)  # other weights
    assert not measure(pictures, settings=settings).settings.same_method(first.settings)
    with pytest.raises(ChromindError, match="has changed"):
        measure(pictures, settings=first.settings)
