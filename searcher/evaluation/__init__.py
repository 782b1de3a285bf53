"""Measures rankings against relevance judgments.

`queries` and `judgments` read the files, and `ids` makes their ids agree or says why not.
`runs` asks the index, `measures` turns a run into measures, `tables` into contingency tables and
curves, and `compare` sets two runs side by side. Read `measures` first.
"""
