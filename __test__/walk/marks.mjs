// Each text of the walk carries a mark such as "ask-12.0": a kind, the step, and a number within it.
//
//   ask   a user's message          call  a tool call's arguments
//   said  a whole answer            ran   a tool's result
//   half  an unfinished answer      sum   a summary

const MARK = /(?:ask|said|half|call|ran|sum)-\d+\.\d+/g;

export const marksIn = (text) => text.match(MARK) ?? [];
export const kindOf = (mark) => mark.split("-")[0];
export const idOf = (mark) => mark.split("-")[1];
export const stepOf = (mark) => Number.parseInt(idOf(mark));
