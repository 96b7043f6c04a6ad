"""How well the lexicon predicts people's ratings, and how well designs are liked.

    python benchmarks/briefs.py [lexicon] [liking] [SHEET.png]

A path that ends in .png gets a contact sheet of the designs. The judge of liking is fitted here to
the ratings of O'Donovan, Agarwala and Hertzmann (2011; CC BY-NC-SA), and is never stored.
"""

import sys

import numpy as np
import pandas as pd
from PIL import Image, ImageDraw
from sklearn.ensemble import HistGradientBoostingRegressor
from sklearn.model_selection import cross_val_predict
from timing import REFERENCE_DATA, print_rows

from chromind.color import lab_to_lch, parse_colors, srgb_to_lab
from chromind.palette import check_palette, design_palette, load_model
from chromind.palette.emotion.association import Calibration
from chromind.palette.emotion.lexicon import lexicon as concepts

EMOTION = REFERENCE_DATA / "emotion"
BRIEFS = """organic tea shop; children's hospital, gentle and hopeful; Nordic noir crime series
spicy Thai takeaway; mountain bike festival; eco laundry detergent; antique map dealer
rose garden in June; space exploration museum; lakeside summer camp; Irish pub; Easter brunch
crypto exchange, sleek but not cold; vineyard wedding in Tuscany; 1950s diner; coral reef charity
luxury watchmaker; plum and silver gala; urban beekeeping; foggy harbour at dawn; tennis club
handmade leather boots; Caribbean cruise; pension fund, no blue; pistachio gelato; steampunk cafe
quiet Kyoto hotel; toddler music class; Arctic research station; pumpkin spice candle
feminist book club; electric scooter rental; Cuban cigar lounge; bright yoga studio
Hanukkah greeting card; volcano tour; very soft lilac nursery; farmers market; opera house
matcha and strawberry""".replace("\n", "; ").split("; ")


def lexicon():
    """Each concept, and then each category, is left out of the calibration in turn."""
    lab = pd.read_csv(EMOTION / "uw71_colours.csv")[["L", "a", "b"]].to_numpy()
    people = pd.read_csv(EMOTION / "uw71_ratings.csv", index_col=0)
    about = pd.read_csv(EMOTION / "uw71_reliability.csv", index_col=0).loc[people.index]
    about["category"] = about["category"].str.removesuffix("_2")
    for column, groups in {"concept out": about.index, "category out": about["category"]}.items():
        for _, held in people.groupby(groups):
            rest = people.drop(held.index)
            fit = Calibration.fit([concepts()[w] for w in rest.index], lab, rest.T.to_numpy())
            scores = fit.score([concepts()[word] for word in held.index], lab)
            about.loc[held.index, column] = np.corrcoef(scores.T, held).diagonal(len(held))
    columns = ["concept out", "category out", "split_half"]
    table = about.groupby("category")[columns].mean()
    table.loc["all"] = about[columns].mean()
    print_rows(["Mean r with people", *columns], table.itertuples())


def order_free_features(lab):
    first, second = np.triu_indices(5, 1)
    by_lightness = np.take_along_axis(lab, lab[..., :1].argsort(axis=1), axis=1)
    axes = np.dstack([lab, lab_to_lch(lab)[..., 1]])
    gaps = np.linalg.norm(lab[:, first] - lab[:, second], axis=-1)
    parts = by_lightness, np.sort(axes[..., 1:], axis=1), axes.mean(axis=1), axes.std(axis=1)
    parts += np.sort(gaps), np.diff(by_lightness[..., 0])
    return np.hstack([part.reshape(len(lab), -1) for part in parts])


def liking():
    """A design's percentile among the judge's out-of-sample scores for the rated palettes."""
    rated = pd.read_csv(EMOTION / "odonovan2011_palettes.csv")
    srgb = np.array([parse_colors(row) for row in rated.iloc[:, :5].to_numpy().tolist()])
    features = order_free_features(srgb_to_lab(srgb))
    judge = HistGradientBoostingRegressor(
        max_iter=200, learning_rate=0.06, max_leaf_nodes=16, random_state=0
    )
    others = cross_val_predict(judge, features, rated["liking"], cv=3)
    print(f"The judge reaches r = {np.corrcoef(others, rated['liking'])[0, 1]:.2f}.")
    judge.fit(features, rated["liking"])
    model, rows = load_model(), []
    sets = {"phrases": BRIEFS, "one-word briefs": model.feelings + model.characters}
    for name, briefs in (sets | {"luxurious": ["luxurious"], "bold": ["bold"]}).items():
        checks = [check_palette(design_palette(brief), brief) for brief in briefs]
        scores = judge.predict(order_free_features(np.array([c.palette.lab for c in checks])))
        ranks = 100 * (others < scores[:, None]).mean(axis=1)
        fit = 100 * np.median([check.fit for check in checks])
        rows.append((f"{len(briefs)} {name}", *np.percentile(ranks, [25, 50, 75]), fit))
    print_rows(["Percentile of liking", "Lower quartile", "Median", "Upper", "Median fit, %"], rows)


def contact_sheet(path):
    sheet = Image.new("RGB", (1600, 80 * -(-len(BRIEFS) // 4)), "white")
    draw = ImageDraw.Draw(sheet)
    for index, brief in enumerate(BRIEFS):
        x, y = 400 * (index % 4) + 5, 80 * (index // 4)
        draw.text((x, y + 3), brief, "black", font_size=14)
        for place, code in enumerate(design_palette(brief)):
            draw.rectangle((x + 77 * place, y + 22, x + 77 * (place + 1), y + 75), code)
    sheet.save(path)


if __name__ == "__main__":
    for part in (lexicon, liking):
        if part.__name__ in sys.argv or len(sys.argv) == 1:
            part()
    for argument in sys.argv[1:]:
        if argument.endswith(".png"):
            contact_sheet(argument)
