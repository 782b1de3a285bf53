"""Measures rankings against relevance judgments.

`queries` and `judgments` read the files, and `matching` makes their ids agree or says why not.
`runs` asks the index, `scoring` turns a run into measures, `tables` into contingency tables and
curves, and `comparing` sets two runs side by side. Read `scoring` first.
"""
