import { expect, test } from "vitest";
import { stagedPathsByFileId } from "../../dist/plugin/tools/staged-media.js";

const staged = (digit, name) => ({
  staged: true,
  path: `media/inbound/openclaw-staged-${digit.repeat(64)}/input-${name}`,
});

test("a staged attachment is found by its file id, unless two share it", () => {
  const [photo, one, other] = [
    staged("a", "file_1.png"),
    staged("b", "file_2.png"),
    staged("c", "file_2.pdf"),
  ];
  const paths = stagedPathsByFileId([
    photo,
    one,
    other,
    { ...staged("d", "file_3.png"), staged: false },
    { staged: true, path: "file_4" },
  ]);
  expect(Object.fromEntries(paths)).toEqual({
    "file_1.png": photo.path,
    file_1: photo.path,
    "file_2.png": one.path,
    "file_2.pdf": other.path,
  });
});
