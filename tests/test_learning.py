import json
from dataclasses import asdict, replace
from functools import partial

import numpy as np
import pytest
import stored_model
import torch
from cells import plain
from plain_network import PlainNetwork
from pytest import approx
from scipy import ndimage
from scipy.special import expit
from sklearn.calibration import CalibratedClassifierCV
from sklearn.svm import SVC

import fvlib
from fvlib.compute.place import Compute
from fvlib.data.synthetic import Capture, render
from fvlib.files.digests import digest
from fvlib.files.storage import save_arrays
from fvlib.learning import training
from fvlib.learning.cnn_gradients import features_of
from fvlib.learning.fast_network import step_answers
from fvlib.learning.inference import example_scores, log_odds, probabilities, vein_maps
from fvlib.learning.labels import BACKGROUND, UNLABELLED, VEIN, draw_examples, unanimous_labels
from fvlib.learning.model import Model, Network, Provenance, load_model, save_model
from fvlib.learning.networks import VeinNetwork, build, cnn_module, mean_softmax
from fvlib.learning.psvm import PSVM, fit_psvm
from fvlib.learning.sequences import (
    direction_angles,
    direction_sequences,
    patch_view,
    sequence_offsets,
    sequence_pixels,
)
from fvlib.learning.threshold import grey_levels, search_threshold
from fvlib.learning.training import Schedule
from fvlib.methods.learned import training_schedule
from fvlib.methods.training import train_cnn, train_directions
from fvlib.settings import Settings


def untrained(recurrent, angle=0, length=1):
    torch.manual_seed(0)
    # Larger weights than torch starts with, so that every input moves the output.
    weights = {
        name: (3 if recurrent else 2) * value for name, value in VeinNetwork(recurrent).weights().items()
    }
    return Network(weights, sequence_offsets(angle, length), {"loss": np.zeros(0)})


def in_the_notebook(network):
    """Notebook 02's module, with the network's weights."""
    cells = plain("02")
    return cells.with_weights(cells.SCNNLSTM() if network.recurrent else cells.CNN(), network.weights)


def dark_spots(seed):
    rng = np.random.default_rng(seed)
    images = ndimage.gaussian_filter(rng.standard_normal((3, 20, 30)), (0, 2, 2)).astype(np.float32)
    labels = np.select([images < -0.1, images > 0.1], [VEIN, BACKGROUND], UNLABELLED)
    return draw_examples(images, labels, 150, rng)


def test_only_agreeing_finger_pixels_get_labels():
    share, everywhere = np.arange(8) / 7, np.ones(8, bool)
    assert unanimous_labels(share, everywhere).tolist() == [0, -1, -1, -1, -1, -1, -1, 1]
    assert unanimous_labels(share, everywhere, votes=6).tolist() == [0, 0, -1, -1, -1, -1, 1, 1]
    assert (unanimous_labels(share, ~everywhere) == UNLABELLED).all()


def test_each_image_gives_up_to_eighty_of_each_class():
    labels = np.zeros((3, 20, 30), np.int8)
    labels[0, :5], labels[1, 0] = VEIN, VEIN
    examples = draw_examples(np.zeros(labels.shape), labels, 50_000, np.random.default_rng(0))
    assert (labels[tuple(examples.centres.T)] == examples.labels).all()
    assert len(np.unique(examples.centres, axis=0)) == len(examples)
    for label in (VEIN, BACKGROUND):
        assert np.bincount(examples.centres[examples.labels == label, 0], minlength=3).tolist() == [80, 30, 0]
    assert np.bincount(draw_examples(labels, labels, 25, np.random.default_rng(0)).labels).tolist() == [
        25,
        25,
    ]


def test_eight_directions_are_eight_different_lines():
    ends = [sequence_offsets(angle, 11)[-1].tolist() for angle in direction_angles(8)]
    assert ends == [[0, 5], [-2, 5], [-5, 5], [-5, 2], [-5, 0], [-5, -2], [-5, -5], [-2, -5]]


@pytest.mark.parametrize(
    ("recurrent", "direction", "length"),
    [(False, 0, 1), (True, 0, 11), (True, 1, 5), (True, 2, 3), (True, 3, 7)],
)
def test_shared_patch_features_give_the_plain_equations(recurrent, direction, length):
    network = untrained(recurrent, 45 * direction, length)
    images = np.random.default_rng(0).random((2, 24, 40), np.float32)
    vein = vein_maps([network], images)[0, 1]
    assert vein.std() > 0.005
    centres = [(0, 0), (23, 39), (1, 38), (12, 20), (22, 5)]
    expected = plain("02").vein_probability(
        in_the_notebook(network), images[1], centres, 45 * direction, length
    )
    assert [vein[centre] for centre in centres] == approx(expected, abs=1e-3)


@pytest.mark.parametrize("spacing", [1, 3])
def test_the_sequences_are_the_notebooks_in_any_direction(spacing):
    for angle, offsets in zip(direction_angles(16), direction_sequences(16, 9, spacing), strict=True):
        _, y, x = sequence_pixels(np.array([[0, 2, 20]]), offsets, (24, 30))
        assert np.array_equal([y[0], x[0]], plain("02").sequence_at((2, 20), (24, 30), angle, 9, spacing))


def test_a_joined_map_is_notebook_03s():
    networks, psvm = [untrained(True, angle, 5) for angle in (0, 135)], PSVM((5.0, 3.0), -4, -2.5, 0.25)
    image = dark_spots(0).images[0]
    maps = [plain("03").direction_map(in_the_notebook(each), image, each.offsets) for each in networks]
    _, expected = plain("03").joined_map(maps, **asdict(psvm))
    assert expected.std() > 0.005
    errors = abs(probabilities(image[None], networks, psvm)[0] - expected)
    assert errors.mean() < 2e-4 and errors.max() < 5e-3


def test_rounding_moves_almost_no_bit_of_a_trained_networks_code():
    model, _ = load_model("shipped")
    image = fvlib.extract_roi(render(Capture(3, 0, 1, 1)).image).image[:, :60]
    maps = [plain("03").direction_map(in_the_notebook(each), image, each.offsets) for each in model.lstms]
    exact = grey_levels(plain("03").joined_map(maps, **asdict(model.psvm))[1]) > model.threshold
    rounded = grey_levels(probabilities(image[None], model.lstms, model.psvm)[0]) > model.threshold
    assert 0.05 < exact.mean() < 0.8 and (exact == rounded).mean() > 0.999


@pytest.mark.parametrize("flat", [False, True])
def test_the_kernels_give_the_layers_values_and_gradients(flat):
    torch.manual_seed(0)
    cnn, patches = cnn_module(), torch.randn(9, 11, 11)
    if flat:  # every pooling cell is then a tie
        patches = 0 * patches
        patches[:, 0, 0] = 1
    answers = cnn(patches[:, None]), features_of(cnn, patches)
    assert torch.allclose(*answers, atol=1e-5)
    slow, fast = (torch.autograd.grad(each.square().sum(), list(cnn.parameters())) for each in answers)
    for (name, _), a, b in zip(cnn.named_parameters(), slow, fast, strict=True):
        if not flat or "bias" in name:  # rounding decides which of the tied places the weights learn from
            assert torch.allclose(a, b, atol=1e-4 * a.abs().max()), name


@pytest.mark.parametrize("recurrent", [False, True])
def test_the_fast_form_gives_the_ordinary_layers_answers(recurrent):
    module, examples = build(recurrent, untrained(recurrent).weights), dark_spots(0)
    patches, centres, offsets = patch_view(examples.images), examples.centres[:40], sequence_offsets(45, 5)
    sequences = torch.from_numpy(patches[sequence_pixels(centres, offsets, patches.shape[1:3])])
    expected = in_the_notebook(untrained(recurrent))(sequences.transpose(0, 1))
    assert expected.std() > 0.01
    assert torch.allclose(module(sequences.transpose(0, 1)), expected, atol=1e-6)
    assert torch.allclose(step_answers(module, patches, centres, offsets), expected, atol=1e-4)


def test_the_lstm_has_the_gradients_of_torchs_own():
    module, examples = build(True, untrained(True).weights), dark_spots(0)
    arguments = patch_view(examples.images), examples.centres[:40], sequence_offsets(45, 5)
    answers = mean_softmax(step_answers(module, *arguments)), PlainNetwork(module)(*arguments)
    assert torch.allclose(*answers, atol=1e-4)
    fast, slow = (torch.autograd.grad(a[:, 0].sum(), list(module.cnn.parameters())) for a in answers)
    assert all(torch.allclose(a, b, atol=1e-3 * b.abs().max()) for a, b in zip(fast, slow, strict=True))


@pytest.mark.parametrize(("count", "length"), [(1, 1), (7, 3), (40, 11)])
def test_every_weight_has_the_ordinary_layers_gradient(count, length):
    module, examples = build(True, untrained(True).weights), dark_spots(0)
    patches, centres, offsets = (
        patch_view(examples.images),
        examples.centres[:count],
        sequence_offsets(45, length),
    )
    sequences = torch.from_numpy(patches[sequence_pixels(centres, offsets, patches.shape[1:3])])
    answers = step_answers(module, patches, centres, offsets), module(sequences.transpose(0, 1))
    mixed = torch.randn(length, count, 2)
    fast, slow = (torch.autograd.grad((a * mixed).sum(), list(module.parameters())) for a in answers)
    assert all(torch.allclose(a, b, atol=1e-3 * b.abs().max()) for a, b in zip(fast, slow, strict=True))


@pytest.mark.parametrize("recurrent", [False, True])
def test_no_tensor_stays_behind_on_the_processor(recurrent):
    """torch's `meta` device computes nothing but, like a GPU, refuses tensors from elsewhere."""
    module, examples = VeinNetwork(recurrent).to("meta"), dark_spots(0)
    steps = step_answers(
        module,
        patch_view(examples.images),
        examples.centres,
        sequence_offsets(0, 3),
        np.random.default_rng(0),
    )
    mean_softmax(steps).sum().backward()
    assert {weight.grad.device.type for weight in module.parameters()} == {"meta"}


def test_the_step_loss_takes_each_labelled_pixel_of_a_sequence():
    examples, cnn = dark_spots(0), untrained(recurrent=False)
    sequences = direction_sequences(1, 3, step=2)
    (network,) = train_directions(
        cnn, sequences, examples, examples, Schedule(1, 1, 0, True), recurrent=False
    )
    vein = vein_maps([replace(network, offsets=sequence_offsets(0, 1))], examples.images)[0]
    pixels = [(n, y, np.clip(x + dx, 0, 29)) for n, y, x in examples.centres for dx in (-2, 0, 2)]
    losses = [-np.log(vein[p] if examples.maps[p] else 1 - vein[p]) for p in pixels if examples.maps[p] >= 0]
    assert not network.recurrent and len(losses) < len(pixels)
    assert network.history["validation_loss"].min() == approx(np.mean(losses), rel=1e-4)
    assert network.kept("step_accuracy") == approx(np.mean(np.array(losses) < np.log(2)), abs=1e-3)


def test_an_scnn_lstms_loss_is_the_notebooks():
    examples, cells = dark_spots(0), plain("02")
    (network,) = train_directions(
        untrained(False), [sequence_offsets(45, 5)], examples, examples, Schedule(2, 2, 0)
    )
    patches, labels = cells.training_set(examples.images, examples.maps, examples.centres, 45, 5)
    loss = cells.sequence_loss(in_the_notebook(network)(patches), labels).item()
    assert (labels == UNLABELLED).any() and network.kept("validation_loss") == approx(loss, rel=1e-4)


def test_the_notebooks_training_loop_learns():
    examples, cells = dark_spots(0), plain("02")
    torch.manual_seed(0)
    sequences = cells.training_set(examples.images, examples.maps, examples.centres, 0, 3)
    losses = cells.train_briefly(cells.SCNNLSTM(), *sequences)
    assert losses[0] == approx(np.log(2), abs=0.05) and np.mean(losses[-10:]) < 0.2


def test_directions_side_by_side_learn_as_each_does_alone():
    arguments = untrained(False), direction_sequences(2, 3), dark_spots(0), dark_spots(1), Schedule(6, 3, 0)
    together, in_turn = (train_directions(*arguments, Compute(threads=threads)) for threads in (2, 1))
    assert digest(together) == digest(in_turn)


def test_scattered_examples_score_as_in_a_whole_map():
    network, examples = untrained(True, 45, 5), dark_spots(0)
    expected = vein_maps([network], examples.images)[0][tuple(examples.centres.T)]
    assert example_scores([network], examples)[0] == approx(expected, abs=1e-4)


def test_training_learns_is_seeded_and_leaves_the_global_state_alone():
    train, validation, state = dark_spots(0), dark_spots(1), torch.get_rng_state()
    first, again, other = (train_cnn(train, validation, Schedule(30, 10, seed)) for seed in (0, 0, 1))
    assert ((example_scores([first], validation)[0] > 0.5) == validation.labels).mean() > 0.95
    assert digest(first) == digest(again) != digest(other)
    assert torch.equal(state, torch.get_rng_state())


def test_an_scnn_lstm_starts_from_the_cnn_and_tunes_it():
    cnn = untrained(recurrent=False)
    (lstm,) = train_directions(
        cnn, direction_sequences(1, 3), dark_spots(0), dark_spots(0), Schedule(2, 2, 0)
    )
    assert (
        0 < abs(lstm.weights["cnn.3.weight"] - cnn.weights["cnn.3.weight"]).max() < 3 * training.LEARNING_RATE
    )


def test_training_stops_when_validation_worsens_and_keeps_the_best():
    train = dark_spots(0)
    opposite = replace(train, maps=1 - train.maps)
    network = train_cnn(train, opposite, Schedule(1000, 5, 0))
    assert network.history["step"].tolist() == [0, 5, 10, 15]
    vein = example_scores([network], opposite)[0]
    loss = -np.log(np.where(opposite.labels, vein, 1 - vein)).mean()
    assert loss == approx(network.history["validation_loss"].min(), rel=1e-4)


def test_the_paper_profile_has_a_label_at_each_step_and_takes_every_step():
    schedule = training_schedule(Settings())
    assert (schedule.steps, schedule.every_step, schedule.stop_early) == (10_000, True, False)
    train = dark_spots(0)
    opposite, short = (
        replace(train, maps=abs(train.maps - 1) % 2),
        replace(schedule, steps=12, validate_every=2),
    )
    arguments = untrained(False), direction_sequences(1, 3), train, opposite
    (whole,), (stopped,) = (train_directions(*arguments, replace(short, stop_early=s)) for s in (False, True))
    assert len(stopped.history["loss"]) < len(whole.history["loss"]) == 12
    assert stopped.kept("step") == whole.kept("step") < 12


def test_a_direction_learns_the_same_whatever_its_place_among_the_others():
    cnn, sequences = untrained(False), direction_sequences(2, 3)
    both, (alone,) = (
        train_directions(cnn, these, dark_spots(0), dark_spots(1), Schedule(2, 2, 0))
        for these in (sequences, sequences[1:])
    )
    assert abs(both[1].weights["lstm.input.weight"] - alone.weights["lstm.input.weight"]).mean() < 1e-5
    assert abs(both[0].weights["lstm.input.weight"] - alone.weights["lstm.input.weight"]).mean() > 1e-2


def test_log_odds_rank_the_pixels_whose_probability_is_1():
    network, images = untrained(False), dark_spots(0).images
    assert expit(log_odds(images, network)) == approx(vein_maps([network], images)[0], abs=1e-5)
    sure = replace(network, weights=network.weights | {"output.bias": np.float32([0, 40])})
    assert (vein_maps([sure], images) == 1).all() and np.ptp(log_odds(images, sure)) > 0.1


def test_interrupted_training_resumes_to_the_same_weights(tmp_path, monkeypatch):
    arguments = (
        untrained(recurrent=False),
        [sequence_offsets(45, 3)],
        dark_spots(0),
        dark_spots(1),
        Schedule(12, 4, 0),
    )
    unbroken, step, steps = train_directions(*arguments), torch.optim.Adam.step, []

    def counted(optimiser):
        steps.append(1)
        if len(steps) == 7:
            raise KeyboardInterrupt
        step(optimiser)

    monkeypatch.setattr(torch.optim.Adam, "step", counted)
    cached = partial(train_directions, *arguments, Compute(cache=tmp_path))
    with pytest.raises(KeyboardInterrupt):
        cached()
    assert digest(cached()) == digest(cached()) == digest(unbroken)
    assert len(steps) == 7 + 8


def test_equation_12_gives_scikit_learns_probabilities():
    rng = np.random.default_rng(0)
    labels = np.arange(200) % 2
    scores = labels * rng.random((4, 1)) + rng.normal(0, 0.5, (4, 200))
    expected = CalibratedClassifierCV(SVC(kernel="linear"), ensemble=False).fit(scores.T, labels)
    assert fit_psvm(scores, labels).probability(scores) == approx(expected.predict_proba(scores.T)[:, 1])


def test_the_threshold_maximises_equation_14():
    rng, fingers = np.random.default_rng(0), "aaabbbccc"
    patterns = np.repeat(rng.integers(200, size=(3, 8, 12)), 3, axis=0)
    levels = (patterns + rng.integers(56, size=patterns.shape)).astype(np.uint8)
    masks, distance = np.ones(levels.shape, bool), partial(plain("04").equation_17, max_shift=(0, 1))
    masks[::2, 0, :5] = False
    expected = {
        t: plain("03").separation(*plain("03").pair_distances(levels, masks, fingers, t, distance))
        for t in range(256)
        if 0.05 <= ((levels > t) & masks).mean() <= 0.6
    }
    search = search_threshold(levels, masks, fingers, (0, 1))
    assert search.separation() == approx([expected.get(t, np.nan) for t in range(256)], rel=1e-5, nan_ok=True)
    assert search.best() == max(expected, key=expected.get)


def test_constant_maps_fall_back_to_one_half():
    search = search_threshold(np.zeros((4, 8, 8), np.uint8), np.ones((4, 8, 8), bool), "aabb", (1, 1))
    with pytest.warns(UserWarning, match="no threshold"):
        assert search.best() == 127


def test_a_saved_model_comes_back_whole_or_not_at_all(tmp_path):
    model = Model(
        untrained(False), (untrained(True, 0, 3), untrained(True, 90, 3)), PSVM((1.0, 2.0), 3, 4, 5), 200
    )
    save_model(tmp_path, model, provenance := Provenance("scans", "traced", ["abc"]))
    assert digest(load_model(tmp_path)) == digest((model, provenance))
    description = json.loads((tmp_path / "model.json").read_text())
    for change, message in [({"format_version": 2}, "later fvlib"), ({"weights_digest": "0"}, "not those")]:
        (tmp_path / "model.json").write_text(json.dumps(description | change))
        with pytest.raises(fvlib.InputError, match=message):
            load_model(tmp_path)


def test_a_model_stored_by_0_4_1_gives_the_maps_that_it_gave_then(tmp_path):
    description = {
        "format_version": 1,
        "weights_digest": "e12088d710b3c9b7a4125c7445bcefc9",
        "psvm": {"coefficients": [5.0, 3.0], "intercept": -4.0, "w": -2.5, "gamma": 0.25},
        "threshold": 140,
        "trained_on": {"dataset": "scans", "roi": "traced", "pictures": ["abc"]},
    }
    (tmp_path / "model.json").write_text(json.dumps(description))
    save_arrays(tmp_path / "weights.safetensors", stored_model.arrays())
    model, _ = load_model(tmp_path)
    cnn, joined = (
        grey_levels(probabilities(stored_model.IMAGE, *parts))[0, ::6, ::7].ravel().tolist()
        for parts in (([model.cnn], None), (model.lstms, model.psvm))
    )
    assert cnn == approx([255, 251, 254, 253, 252, 247, 255, 255, 255, 255, 255, 255], abs=1)  # rounding
    assert joined == approx([23, 205, 11, 34, 30, 101, 9, 52, 5, 33, 23, 8], abs=1)
