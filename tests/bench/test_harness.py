"""The runner's arithmetic and refusals. Nothing here is timed."""

import json
import unittest
from unittest import mock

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

    def test_every_target_names_declared_measurements(self):
        found = suites.discover()
        declared = {name for suite in found for name in suite.measurements}
        used = {n for s in found for t in s.targets for n in (t.measurement, t.over) if n}
        self.assertTrue(used)
        self.assertLessEqual(used, declared)


class Docs(unittest.TestCase):
    def test_only_the_results_are_replaced(self):
        page = f"Title\n{report.START}\n\nold\n\n{report.END}\nMethod\n"
        self.assertEqual(report.replace_results(page, "new"), page.replace("old", "new"))

    def test_a_page_without_both_markers_is_refused(self):
        for page in ["", report.START, report.END, report.END + report.START]:
            with self.subTest(page), self.assertRaises(BenchError):
                report.replace_results(page, "new")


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
