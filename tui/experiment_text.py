"""Formats the results of `eval`, `train` and `compare`."""

from dataclasses import asdict

from .summary import format_paired_comparison
lazy from ..core.operations.compare.report import ArmReport, ExperimentReport
lazy from ..core.operations.evaluate import EvaluationReport
lazy from ..core.operations.train import RoundReport


def format_evaluation(report: EvaluationReport) -> str:
    rate = report.solved / report.total
    headline = f"{report.agent} solves {report.solved} of {report.total} tasks ({rate:.1%})."
    if report.invalid:
        headline += f" {report.invalid} do not elaborate."
    lines = [headline]
    overlap = {split: count for split, count in report.overlap.items() if count.total}
    for split, count in overlap.items():
        lines.append(
            f"Overlap with the session's {split} tasks: {count.solved} of {count.total} solved."
        )
    if overlap:
        unseen = report.unseen
        lines.append(f"Without the overlap: {unseen.solved} of {unseen.total} solved.")
    lines.append(f"Held-out evaluations so far: {report.held_out_evaluation_count}.")
    return "\n".join(lines)


def format_training_round(report: RoundReport) -> str:
    return (
        f"improver {report.version:>2} ({report.kind})  root {report.root_rate:.0%}  "
        f"gain {report.gain:5.2f} points  return {report.net_return:5.2f}  cost {report.cost:,}"
    )


def _format_difference(arm: ArmReport) -> str:
    text = format_paired_comparison(asdict(arm.first_against_it))
    if ratio := arm.first_against_it.ratio:
        return f"×{ratio.value:.2f} ({ratio.low:.2f} to {ratio.high:.2f}), {text}"
    return text


def format_experiment(report: ExperimentReport) -> str:
    first_arm = report.arms[0]
    width = max(len(arm.name) for arm in report.arms)
    lines = [f"{'arm':<{width}}  solved (95% interval)     cost a run  {first_arm.name} against it"]
    for arm in report.arms:
        rate = f"{arm.rate.value:5.1%} ({arm.rate.low:.1%} to {arm.rate.high:.1%})"
        difference = "" if arm is first_arm else _format_difference(arm)
        row = f"{arm.name:<{width}}  {rate:<23} {arm.mean_cost:>12,.0f}  {difference}"
        lines.append(row.rstrip())
    footer = (
        f"{report.held_out_task_count} held-out tasks, "
        f"evaluated {report.held_out_evaluation_count} times."
    )
    if report.invalid_task_count:
        footer += f" {report.invalid_task_count} tasks do not elaborate."
    return "\n".join([*lines, footer])
