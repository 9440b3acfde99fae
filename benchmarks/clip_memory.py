"""Peak memory of `unshade insert` on a short and a long video.

python benchmarks/clip_memory.py FRAMES...

Each folder of `*_image.png` is played forwards and backwards, at 320 x 240.
"""

import sys
import tempfile
from itertools import cycle, islice
from pathlib import Path

import av
from PIL import Image
from timing import command, print_row

LENGTHS, SIZE = (150, 1000), (320, 240)


def write_video(path, files, length):
    frames = [av.VideoFrame.from_image(Image.open(file).resize(SIZE)) for file in files]
    with av.open(path, "w") as video:
        stream = video.add_stream("libx264", 24, width=SIZE[0], height=SIZE[1])
        for frame in islice(cycle(frames + frames[-2:0:-1]), length):
            frame.pts = None
            video.mux(stream.encode(frame))
        video.mux(stream.encode())


def main():
    print_row("Frames of", *(f"{length}, GiB" for length in LENGTHS), heading=True)
    for scene in map(Path, sys.argv[1:]):
        files, peaks = sorted(scene.glob("*_image.png")), []
        poster = "--image", files[0], "--corners", "120,90,200,90,200,150,120,150"
        for length in LENGTHS:
            with tempfile.TemporaryDirectory() as folder:
                write_video(video := Path(folder, "in.mp4"), files, length)
                peaks.append(command("insert", video, "-o", f"{folder}/out.mp4", *poster))
        print_row(scene, *(f"{peak:.2f}" for peak in peaks))


if __name__ == "__main__":
    main()
