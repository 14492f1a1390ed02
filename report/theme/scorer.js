// Sphinx's default ranks a name in the API reference above a chapter on the same subject.
var Scorer = {
  objNameMatch: 11,
  objPartialMatch: 1,
  objPrio: {},
  objPrioDefault: 0,
  title: 15,
  partialTitle: 7,
  term: 5,
  partialTerm: 2,
};
