"""The runner's arithmetic and refusals. Nothing here is timed."""

import json
import unittest
from unittest import mock

import run
import suites
from harness import isolation, report
from harness.samples import Samples
from harness.suite import BenchError, Target


def samples_of(**measurements):
    samples = Samples()
    for name, values in measurements.items():
        for value in values:
            samples.add(json.dumps({"name": name, "unit": "ns", "value": value}))
    return samples


class Verdicts(unittest.TestCase):
    def test_a_ratio_of_medians_ignores_an_outlier(self):
        samples = samples_of(ours=[50, 9000, 50], peer=[190, 200, 210])
        for bound, limit, verdict in [
            ("at least", 4, "met"),
            ("at least", 4.1, "missed"),
            ("at most", 4, "met"),
            ("at most", 3.9, "missed"),
        ]:
            row = report.target_row(Target("Speed", "peer", bound, limit, over="ours"), samples)
            self.assertEqual(row, ["Speed", "4.00", f"{bound} {limit}", verdict])

    def test_a_rare_allocation_is_not_rounded_to_none(self):
        row = report.target_row(Target("Heap", "heap", "at most", 0), samples_of(heap=[0.0001]))
        self.assertEqual(row, ["Heap", "0.0001", "at most 0", "missed"])

    def test_a_measurement_that_never_came_is_an_error(self):
        with self.assertRaisesRegex(BenchError, "sample of heap"):
            report.target_row(Target("Heap", "heap", "at most", 0), Samples())

    def test_bad_samples_are_refused(self):
        for line in [
            "warming up",
            "[]",
            '{"name": "hit", "unit": "ns"}',
            '{"name": "hit", "unit": "ns", "value": NaN}',
            '{"name": "hit", "unit": "ms", "value": 1}',
        ]:
            with self.subTest(line), self.assertRaises(BenchError):
                samples_of(hit=[1]).add(line)


class Selection(unittest.TestCase):
    def names(self, *asked):
        return [suite.name for suite in suites.select(asked, "release")]

    def test_a_suite_runs_alone_and_once(self):
        self.assertEqual(self.names("python", "python"), ["Python"])

    def test_a_suite_brings_the_one_that_measures_its_peer(self):
        self.assertEqual(self.names("c"), ["C", "Rust"])

    def test_an_unknown_suite_is_an_error_that_lists_the_known(self):
        with self.assertRaisesRegex(BenchError, "'pyhton'.*python"):
            self.names("pyhton")

    def test_every_target_names_measurements_that_one_suite_declares(self):
        found = suites.select(suites.NAMES, "release")
        declared = [name for suite in found for name in suite.measurements]
        used = {n for s in found for t in s.targets for n in (t.measurement, t.over) if n}
        self.assertTrue(used)
        self.assertLessEqual(used, set(declared))
        self.assertCountEqual(declared, set(declared))


def block(name, results):
    return f"{report.START.format(name)}\n\n{results}\n\n{report.END.format(name)}\n"


class Docs(unittest.TestCase):
    def test_only_the_named_results_are_replaced(self):
        page = f"Title\n{block('C', 'kept')}{block('Go', 'old')}{block('Rust', 'kept')}Method\n"
        self.assertEqual(report.replace_results(page, "Go", "new"), page.replace("old", "new"))

    def test_a_page_without_both_markers_is_refused(self):
        start, end = report.START.format("Go"), report.END.format("Go")
        for page in ["", start, end, end + start, block("C", "other")]:
            with self.subTest(page), self.assertRaises(BenchError):
                report.replace_results(page, "Go", "new")

    def test_the_page_has_a_place_for_every_suite(self):
        page = run.DOCS.read_text(encoding="utf-8")
        for suite in suites.select(suites.NAMES, "release"):
            self.assertIn("new tables", report.replace_results(page, suite.name, "new tables"))


class Isolation(unittest.TestCase):
    def test_no_way_to_make_a_namespace_is_an_error(self):
        with (
            mock.patch("shutil.which", return_value=None),
            self.assertRaisesRegex(BenchError, "cannot make a network namespace"),
        ):
            isolation.find_command()

    def test_another_live_interface_is_an_error(self):
        with (
            mock.patch("socket.if_nameindex", return_value=[(1, "lo"), (2, "eth0")]),
            mock.patch("fcntl.ioctl", return_value=isolation.IFREQ.pack(b"", isolation.IFF_UP)),
            self.assertRaisesRegex(BenchError, "eth0 is up"),
        ):
            isolation.enable_loopback_alone()
