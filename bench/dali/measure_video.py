"""Times DALI in process on a graph with a video reader, and prints each tuning's sequences a second as JSON.

Usage: python measure_video.py JOB.json
"""

from graph import build
from measure import combined_rate
from measure_reader import Job, report

# One pipeline keeps one decoder engine busy, and an H100 has seven.
GPU_PIPELINES = [1, 7]
GPU_THREADS = 2


def layouts(job: Job) -> list[tuple[int, int]]:
    """How many pipelines run at once, and the threads of each."""
    if job.gpu:
        return [(count, GPU_THREADS) for count in GPU_PIPELINES]
    counts = sorted({max(1, job.cores // threads) for threads in (1, 2, 4, job.cores)})
    return [(count, job.cores // count) for count in counts]


def tune(job: Job) -> dict[str, float]:
    def rate(count: int, threads: int) -> float:
        pipelines = [build(job.spec | {"seed": 1 + index}, gpu=job.gpu, threads=threads) for index in range(count)]
        return combined_rate(pipelines, job.seconds)

    return {f"pipelines={count} threads={threads}": rate(count, threads) for count, threads in layouts(job)}


if __name__ == "__main__":
    report(tune)
