"""Time the package against its peers. Every comparison is a ratio within this one run."""

import argparse
import os
import warnings
from pathlib import Path

from sklearn.exceptions import ConvergenceWarning
from threadpoolctl import threadpool_limits

from . import (
    cross_validation,
    debiased,
    experiments,
    graphs,
    groups,
    growth,
    large,
    report,
    resources,
    smooth,
    speed,
    workloads,
)

NAMES = [*workloads.SINGLE, *workloads.GENES, *workloads.EASY_ONES]
NAMES += [*workloads.LOGISTIC, *workloads.TEXT, *workloads.COUNTS, *groups.NAMES, *graphs.NAMES]
SECTIONS = [
    "single",
    "easy",
    "layouts",
    "options",
    "path",
    "glmnet-path",
    "homotopy",
    "logistic",
    "logistic-path",
    "text-and-counts",
    "cross-validation",
    "groups",
    "graphs",
    "large-graph",
    "debiased",
    "threads",
    "memory",
    "large-data",
    "growth",
    "start",
    "experiments",
]


def measure(section, options):
    def each(names, function, load=workloads.load):
        wanted = (name for name in names if name in options.workloads)
        loaded = (load(name, options.data, options.seed) for name in wanted)
        return [function(work) for work in loaded if work is not None]

    match section:
        case "single":
            rows = each(workloads.SINGLE, speed.single)
            return rows and report.with_means(rows, "peer / ours", "peer / ours, two threads")
        case "easy":
            return [dict(list(row.items())[:7]) for row in each(workloads.EASY_ONES, speed.single)]
        case "layouts":
            dense = [name for name in workloads.SINGLE if name not in workloads.SPARSE]
            return each([*dense, *workloads.EASY_ONES], speed.layouts)
        case "options":
            return each(workloads.WITH_OPTIONS, speed.options)
        case "path":
            rows = each(workloads.PATHS, speed.path)
            return rows and report.with_means(rows, "peer / ours")
        case "glmnet-path":
            rows = each([*workloads.PATHS, "tall"], smooth.path) if smooth.has_glmnet() else []
            return rows and report.with_means(rows, "glmnet / ours")
        case "homotopy":
            return each(workloads.PATHS, speed.homotopy)
        case "logistic":
            rows = [dict(list(row.items())[:8]) for row in each(workloads.LOGISTIC, smooth.single)]
            return rows and report.with_means(rows, "peer / ours")
        case "logistic-path":
            rows = each(workloads.LOGISTIC, smooth.path) if smooth.has_glmnet() else []
            return rows and report.with_means(rows, "glmnet / ours")
        case "text-and-counts":
            return each([*workloads.TEXT, *workloads.COUNTS], smooth.single)
        case "cross-validation":
            return each(cross_validation.WORKLOADS, cross_validation.run)
        case "groups":
            rows = each(groups.NAMES, groups.single, groups.load)
            return rows and report.with_means(rows, "peer / ours")
        case "graphs":
            rows = each(graphs.NAMES, graphs.single, graphs.load)
            return rows and report.with_means(rows, *(key for key in rows[0] if "/ ours" in key))
        case "large-graph":
            return graphs.large(options.seed)
        case "debiased":
            return each(["riboflavin"], debiased.cost)
        case "threads":
            return each(workloads.SINGLE, lambda w: speed.threads(w, w.name in workloads.PATHS))
        case "memory":
            return each([*workloads.GAUSSIAN, *workloads.SPARSE], resources.memory)
        case "large-data":
            return large.run(options.seed)
        case "growth":
            return growth.run(options.seed)
        case "start":
            return resources.start_up()
        case "experiments":
            return experiments.run()


def main():
    parser = argparse.ArgumentParser(prog="nox -s bench --", description=__doc__)
    parser.add_argument("--sections", nargs="+", choices=SECTIONS, default=SECTIONS)
    parser.add_argument("--workloads", nargs="+", choices=NAMES, default=NAMES)
    parser.add_argument("--seed", type=int, default=0, help="for the synthetic problems")
    parser.add_argument(
        "--data", default=os.environ.get("LASSO_WITNESS_DATA"), help="the real data's folder"
    )
    parser.add_argument("--save", type=Path, help="write the tables and the figure to this folder")
    options = parser.parse_args()
    # Peers are run at loose tolerances on purpose, and their signs are checked instead.
    warnings.simplefilter("ignore", ConvergenceWarning)
    tables = {}
    print(report.machine())
    with threadpool_limits(1):
        for section in options.sections:
            if rows := measure(section, options):
                tables[section] = rows
                print(f"## {section}\n\n{report.markdown(rows)}", flush=True)
    if options.save:
        options.save.mkdir(parents=True, exist_ok=True)
        texts = {name: report.markdown(rows) for name, rows in tables.items()}
        for name, text in (texts | {"machine": report.machine()}).items():
            (options.save / f"{name}.txt").write_text(text, encoding="utf-8")
        if {"single", "path"} <= tables.keys():
            report.figure(tables, options.save / "speed.png")


if __name__ == "__main__":
    main()
