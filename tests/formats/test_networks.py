"""Network files: hand-written ones, round trips, and the peers as referees."""

import gzip
import re
from dataclasses import replace
from itertools import product

import numpy as np
import pytest

from bnparam_cli.formats import bundled
from bnparam_cli.formats.networks import check_savable, read_network, write_network
from bnparam_cli.formats.pgmpy_bridge import from_pgmpy, to_pgmpy
from bnparam_cli.model.errors import InputError
from bnparam_cli.model.network import Network, Node, Structure
from tests.support import SHARED, needs_shared, random_network

EXTENSIONS = [".bif", ".bif.gz", ".xmlbif", ".net", ".xdsl", ".dne"]

# One network in every format. Neither its states nor its parents are in alphabetical order.
NODES = (
    Node("Temp", ("hot", "cold")),
    Node("Load", ("low", "mid", "high")),
    Node("Fail", ("yes", "no"), ("Temp", "Load")),
)
NUMBERS = [0.3, 0.7, 0.2, 0.3, 0.5, 0.1, 0.9, 0.2, 0.8, 0.3, 0.7, 0.4, 0.6, 0.5, 0.5, 0.6, 0.4]
BIF = """network pump { property url http://example.org; }
variable Temp { type discrete [ 2 ] { hot, cold }; }  // a comment with a " and a {
variable "Load" { property "at = (1; 2)"; type discrete[3] { "low" "mid" "high" }; }
variable Fail { type discrete [ 2 ] { yes, no }; }
/* a comment
   of two lines */
probability ( Temp ) { table 0.3, 0.7; }
probability ( Load ) { default 0.2 0.3 0.5; }
probability ( Fail | Temp, Load ) {
  (hot, low) 0.1, 0.9; (cold, low) 0.4, 0.6; (hot, mid) 0.2, 0.8;
  (cold, mid) 0.5, 0.5; (hot, high) 0.3, 0.7; (cold, high) 0.6, 0.4;
}
"""
NET = """% a comment with a " and a {
net { note = "100% {sure}; \\"really\\""; }
node Temp { states = ("hot" "cold"); }
discrete node Load { label = "two
lines"; states = ("low" "mid" "high"); }
node Fail { states = ("yes" "no"); }
potential (Temp) { data = (0.3 0.7); }
potential (Load |) { data = (0.2 0.3 0.5); experience = (10); }
potential (Fail | Temp Load) {
  data = (((0.1 0.9) (0.2 0.8) (0.3 0.7))   % Temp=hot
          ((0.4 0.6) (0.5 0.5) (0.6 0.4)));
}
"""
XMLBIF = """<?xml version="1.0"?><BIF VERSION="0.3"><NETWORK><NAME>pump</NAME>
<VARIABLE TYPE="nature"><NAME>Temp</NAME><OUTCOME>hot</OUTCOME><OUTCOME>cold</OUTCOME></VARIABLE>
<VARIABLE><NAME>Load</NAME><OUTCOME>low</OUTCOME><OUTCOME>mid</OUTCOME><OUTCOME>high</OUTCOME></VARIABLE>
<variable><name> Fail </name><outcome>yes</outcome><outcome>no</outcome></variable>
<DEFINITION><FOR>Fail</FOR><GIVEN>Temp</GIVEN><GIVEN>Load</GIVEN>
<TABLE>0.1 0.9 0.2 0.8 0.3 0.7 0.4 0.6 0.5 0.5 0.6 0.4</TABLE></DEFINITION>
<DEFINITION><FOR>Temp</FOR><TABLE>0.3 0.7</TABLE></DEFINITION>
<DEFINITION><FOR>Load</FOR><TABLE>0.2 0.3 0.5</TABLE></DEFINITION>
</NETWORK></BIF>
"""
XDSL = """<?xml version="1.0" encoding="UTF-8"?>
<!-- dessiné à la main -->
<smile version="1.0" id="pump"><nodes>
<cpt id="Temp"><state id="hot" /><state id="cold" /><probabilities>0.30 0.70</probabilities></cpt>
<cpt id="Load"><state id="low" /><state id="mid" /><state id="high" />
<probabilities>0.2 0.3 0.5</probabilities></cpt>
<cpt id="Fail"><state id="yes" /><state id="no" /><parents>Temp Load</parents>
<probabilities>0.1 0.9 0.2 0.8 0.3 0.7 0.4 0.6 0.5 0.5 0.6 0.4</probabilities></cpt>
</nodes><extensions><genie><node id="Temp"><position>1 2 3 4</position></node></genie></extensions></smile>
"""
SPECIAL = XDSL.replace(
    "</nodes>",
    """<deterministic id="Stop"><state id="go" /><state id="halt" /><parents>Fail</parents>
<resultingstates>halt go</resultingstates></deterministic>
<noisymax id="Wear"><state id="much" /><state id="some" /><state id="none" /><parents>Temp Load</parents>
<strengths>0 1 1 2 0</strengths>
<parameters>0.5 0.3 0.2 0 0 1 0.1 0.4 0.5 0.6 0.3 0.1 0 0 1 0 0.1 0.9</parameters></noisymax></nodes>""",
)
YAML = """nodes:
  Temp: [hot, cold]
  Load: {States: [low, mid, high]}
  Fail:
    states: [yes, no]
    parents: [Temp, Load]
"""
DNE = """// ~->[DNET-1]->~
bnet pump { comment = "a { and a \\" in \\
    two lines"; visual V1 { nodefont = font {shape= "Arial"; size= 9;}; };
define node Base { kind = NATURE; discrete = TRUE; };
node Temp { states = (hot, cold); parents = (); probs = (0.3); visual V1 { center = (90, 66); }; };
node Load (Base) { states = (low, mid, high); title = "two\\nlines"; probs = (0.2 0.3 0.5); /* ; */ };
node Fail { states = (yes, no); parents = (Temp, Load); belief = (0.4, 0.6);
  probs = (((0.1, 0.9), (0.2, 0.8), (0.3, 0.7)),  // hot
           ((0.4, 0.6), (0.5, 0.5), (0.6, 0.4))); // cold ;
};
};
"""
DSC = """belief network "pump"
node Temp { name : "Oil; hot?"; type : discrete [ 2 ] = { "hot", "cold" }; position : (20, 30); }
node Load { type : discrete[3] = { "low", "mid", "high" }; }
node Fail { type : discrete [ 2 ] = { "yes", "no" }; }
probability ( Temp ) { 0.3, 0.7; }
probability ( Load ) { 0.2 0.3 0.5; }
probability ( Fail | Temp, Load ) {
  (0, 0) : 0.1, 0.9; (1, 0) : 0.4, 0.6; (0, 1) : 0.2, 0.8;
  default : 0.5, 0.5; (0, 2) : 0.3, 0.7; (1, 2) : 0.6, 0.4;
}
"""
FILES = {".dne": DNE, ".dsc": DSC, ".bif": BIF, ".net": NET, ".xml": XMLBIF, ".xdsl": XDSL}


@pytest.fixture
def load(tmp_path):
    def load(extension, text, encoding="utf-8"):
        path = tmp_path / f"network{extension}"
        path.write_bytes(text.encode(encoding))
        return read_network(path)

    return load


def by_name(network):
    """Every probability, keyed by names alone."""
    structure = network.structure
    return {
        (node.name, state, frozenset(zip(node.parents, given, strict=True))): value
        for position, node in enumerate(structure.nodes)
        for given, row in zip(
            product(*(structure.nodes[parent].states for parent in structure.parents[position])),
            structure.table(network.probabilities, position),
            strict=True,
        )
        for state, value in zip(node.states, row, strict=True)
    }


def saved(network, path):
    write_network(network, path)
    return read_network(path)


@pytest.mark.parametrize("extension", FILES)
@pytest.mark.parametrize("form", ["plain", "upper case", "windows", "utf-16"])
def test_order_is_kept_and_the_last_parent_varies_fastest(load, extension, form):
    text = FILES[extension]
    network = {
        "plain": lambda: load(extension, text),
        "upper case": lambda: load(extension.upper(), text),
        "windows": lambda: load(extension, text.replace("\n", "\r\n"), "utf-8-sig"),
        "utf-16": lambda: load(extension, text.replace("UTF-8", "UTF-16"), "utf-16"),
    }[form]()
    assert network.structure.nodes == NODES
    assert network.probabilities.tolist() == NUMBERS


@pytest.mark.parametrize(
    "block",
    [
        "table 0.1 0.2 0.3 0.4 0.5 0.6 0.9 0.8 0.7 0.6 0.5 0.4;",
        "(hot low).1 .9;(hot mid).2 .8; default .5 .5;(hot high).3 .7;(cold low).4 .6;(cold high).6 .4;",
    ],
)
def test_other_forms_of_a_bif_table(load, block):
    assert load(".bif", BIF[: BIF.index("(hot, low)")] + block + "}").probabilities.tolist() == NUMBERS


def test_a_repeated_bif_table_is_read_by_its_own_states(load):
    rows = "{ (hot) 0.1, 0.9; (cold) 0.4, 0.6; }"
    text = "".join(
        f"variable {cause} {{ type discrete [ 2 ] {{ {states} }}; }}"
        f"probability ( {cause} ) {{ table 1, 0; }}"
        f"variable {effect} {{ type discrete [ 2 ] {{ y, n }}; }} probability ( {effect} | {cause} ) {rows}"
        for cause, effect, states in [("A", "B", "hot, cold"), ("C", "D", "cold, hot")]
    )
    assert load(".bif", text).probabilities.tolist() == [1, 0, 0.1, 0.9, 0.4, 0.6, 1, 0, 0.4, 0.6, 0.1, 0.9]
    with pytest.raises(InputError, match="too short"):
        load(".bif", text.replace("[ 2 ] { cold, hot }", "[ 3 ] { cold, hot, mild }"))


def test_hugin_class_and_numbered_states(load):
    network = load(
        ".net",
        """class pump { inputs = (); outputs = ();
        node A { states = ("" ""); subtype = number; state_values = (1 2.5); }
        node B { states = ("" ""); subtype = interval; state_values = (0 1 5); }
        potential (A) { data = (0.5 0.5); } potential (B) { data = (1 0); } } % pump""",
    )
    assert [node.states for node in network.structure.nodes] == [("1", "2.5"), ("0 - 1", "1 - 5")]


@pytest.mark.parametrize("extension", FILES)
def test_rounded_rows_are_renormalised_and_others_refused(load, extension):
    network = load(extension, FILES[extension].replace("0.2 0.3 0.5", "0.3333 0.3333 0.3333"))
    assert network.probabilities[2:5] == pytest.approx([1 / 3] * 3, abs=1e-15)
    for row, cause in [
        ("0.2 0.3 0.4", r"P\(Load\) sums to 0.9"),
        ("0.7 -0.2 0.5", "holds -0.2"),
        ("0.5 nan 0.5", "holds nan"),
        ("0.5 half 0", "'half', which is not a number"),
        ("1", "too short|needs 3 numbers"),
    ]:
        with pytest.raises(InputError, match=cause):
            load(extension, FILES[extension].replace("0.2 0.3 0.5", row))


@pytest.mark.parametrize(
    ("extension", "old", "new", "cause"),
    [
        (".bif", "(cold, mid) 0.5, 0.5;", "", r"line 9: the row P\(Fail \| Temp=cold, Load=mid\) is missing"),
        (".bif", "(cold, mid)", "(cold, low)", r"\(cold, low\) twice"),
        (".bif", "(cold, mid)", "(cold, mdi)", "Did you mean 'mid'"),
        (".bif", "(cold, mid)", "(cold)", "must name 2"),
        (".bif", "0.1, 0.9; (cold, low) 0.4,", "0.1, 0.9, 0.4; (cold, low)", "needs 2 numbers"),
        (".bif", "discrete[3]", "discrete[2]", "line 3: 'Load' declares 2 states and lists 3"),
        (".bif", "discrete[3]", "continuous", "Continuous"),
        (".bif", "probability ( Temp ) { table 0.3, 0.7; }", "", "'Temp' has no table"),
        (".bif", "{ table 0.3, 0.7; }", "{ }", "'Temp' has no table"),
        (".bif", "( Temp )", "( Temp | Fail )", "cycle"),
        (".bif", "( Load )", "( Temp )", "two tables"),
        (".bif", "0.6, 0.4;\n}", "0.6, 0.4;", "braces"),
        (
            ".net",
            "discrete node Load",
            "continuous node Load",
            "line 4: 'Load' is of the kind `continuous node`",
        ),
        (".net", "node Fail", "instance Fail : Pump ()", "'Fail' is of the kind `instance`"),
        (".net", '"no");', '"no);', "never closed"),
        (".xml", "DEFINITION>", "PROBABILITY>", "unknown element 'probability'"),
        (".xml", "<OUTCOME>hot<", "<OUTCOME><", "empty name"),
        (".xml", "</NETWORK>", "", "line 9.*not valid XML"),
        (".xdsl", '<cpt id="Fail"', '<cpt dynamic="plate" id="Fail"', "`dynamic`"),
        (".xdsl", "</nodes>", "</nodes><dynamic />", "dynamic networks"),
        (".net", "discrete node Load", "utility Load", "'Load' is of the kind `utility`"),
        (".net", "data = (0.3 0.7)", "model_nodes = (); model_data = (Binomial (1, 0.7))", "has no table"),
        (".net", "0.5); experience", "0.5) experience", "line 8: a block must give each attribute once"),
        (".net", "experience = (10)", "experience = (10 2)", "2 counts of cases for 1 rows"),
        (".xdsl", "</nodes>", '<equation id="Sum" /></nodes>', "`equation`"),
        (".dne", "(Temp, Load)", "(Temp, Laod)", "Did you mean 'Load'"),
        (".dne", "states = (hot, cold);", "discrete = FALSE;", "line 5: 'Temp' is of the kind `continuous"),
        (".dne", "states = (hot, cold);", "numstates = 99999999999;", "Give it 1 to 10,000"),
        (".dne", "(Temp, Load);", "(Temp, Load); delays = (1, 0);", "dynamic networks"),
        (".dne", 'lines";', 'lines"', "no `;`"),
        (".dne", "node Fail", "nod Fail", "line 7: expected `node A`"),
        (".dne", "(Base)", "(Bass)", "Did you mean 'Base'"),
        (".dne", "};\n};", "};", "ends within a block"),
        (".dsc", "(1, 2)", "(1, 3)", "gives 'Load' the unknown state '3'"),
        (".xdsl", "smile", "BIF", "not <smile>"),
    ],
)
def test_faults_are_named(load, extension, old, new, cause):
    with pytest.raises(InputError, match=cause) as error:
        load(extension, FILES[extension].replace(old, new))
    assert f"network{extension}" in str(error.value)


def test_unknown_extension_and_broken_gzip(load):
    with pytest.raises(InputError, match=r"'\.uai' is no known network format"):
        load(".uai", BIF)
    with pytest.raises(InputError, match=r"from Netica as \.dne"):
        load(".neta", BIF)
    with pytest.raises(InputError, match="gzip"):
        load(".bif.gz", BIF)


def test_deterministic_and_noisy_max_nodes_load_as_full_tables(load):
    network = load(".xdsl", SPECIAL)
    assert network.deterministic == {3}
    assert network.structure.table(network.probabilities, 3).tolist() == [[0, 1], [1, 0]]
    quiet, leak = [0, 0, 1], [0, 0.1, 0.9]
    expected = np.zeros((2, 3, 3))
    for temp, by_temp in enumerate([[0.5, 0.3, 0.2], quiet]):
        for state, by_load in enumerate([quiet, [0.1, 0.4, 0.5], [0.6, 0.3, 0.1]]):
            for a, b, c in np.ndindex(3, 3, 3):
                expected[temp, state, min(a, b, c)] += by_temp[a] * by_load[b] * leak[c]
    assert network.probabilities[network.structure.cells(4)] == pytest.approx(expected.ravel())


@pytest.mark.parametrize(
    ("old", "new"), [("0 1 1 2 0<", "0 1 1 1 0<"), ("0.2 0 0 1", "0.2 0 1 0"), ("0.1 0.9</par", "0.1</par")]
)
def test_a_faulty_noisy_max_node_is_refused(load, old, new):
    with pytest.raises(InputError, match="noisy-MAX node 'Wear'"):
        load(".xdsl", SPECIAL.replace(old, new))


def test_xdsl_saved_again_changes_only_the_numbers(load, tmp_path):
    text = SPECIAL.replace("\n", "\r\n")
    network, path = load(".xdsl", text), tmp_path / "out.xdsl"
    write_network(network, path)
    assert path.read_bytes() == text.encode()

    changed = network.probabilities.copy()
    changed[:2], changed[17:21] = [0.25, 0.75], [1, 0, 0, 1]
    write_network(replace(network, probabilities=changed), path)
    assert path.read_bytes() == text.replace("0.30 0.70", "0.25 0.75").replace("halt go", "go halt").encode()


@pytest.mark.parametrize("encoding", ["UTF-8", "ISO-8859-1", "UTF-16"])
def test_a_special_node_that_no_longer_fits_becomes_a_cpt(load, tmp_path, encoding):
    network = load(".xdsl", SPECIAL.replace("UTF-8", encoding), encoding)
    tables = network.structure.normalise(np.random.default_rng(0).random(network.structure.n_cells))
    again = saved(replace(network, probabilities=tables), tmp_path / "out.xdsl")
    assert again.probabilities == pytest.approx(tables, abs=1e-15)
    assert not re.search(b"noisymax|strengths|parameters|deterministic|resulting", again.document)
    assert b"<position>1 2 3 4</position>" in again.document
    assert b"la main -->" in again.document


def test_yaml_gives_a_structure_whose_names_stay_text(load, tmp_path):
    network = load(".yaml", YAML)
    assert network.structure.nodes == NODES
    assert not network.has_tables
    odd = load(
        ".yml", "nodes:\n- {name: on, states: [1, 1.0, null, ~]}\n- {name: 2, states: [no], parents: on}"
    )
    assert odd.structure.nodes == (Node("on", ("1", "1.0", "null", "~")), Node("2", ("no",), ("on",)))
    assert saved(odd, tmp_path / "out.yaml").structure.nodes == odd.structure.nodes
    with pytest.raises(InputError, match="holds no probabilities"):
        check_savable(network, "fitted.yaml")


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("parents", "parent", "Did you mean 'parents'"),
        ("[yes, no]", "yes, no", "must be a list"),
        ("  Load:", "  Temp:", "line 3: the key 'Temp' is given twice"),
        ("[Temp, Load]", "[Temp, Laod]", "Did you mean 'Load'"),
    ],
)
def test_yaml_faults_are_named(load, old, new, cause):
    with pytest.raises(InputError, match=cause):
        load(".yaml", YAML.replace(old, new))


@pytest.mark.parametrize("extension", EXTENSIONS)
def test_round_trips_keep_every_bit(tmp_path, extension):
    rng = np.random.default_rng(1)
    tiny = Network(
        Structure([Node("A", ("a", "b")), Node("B", ("b",), ("A",))]), np.array([1e-9, 1 - 1e-9, 1, 1])
    )
    for network in [tiny, *(random_network(rng, max_parents=3, concentration=0.05) for _ in range(10))]:
        again = saved(network, tmp_path / f"out{extension}")
        assert again.structure.nodes == network.structure.nodes
        assert again.probabilities.tolist() == network.probabilities.tolist()


ODD_NAMES = [
    *("very high", "a,b", " padded ", "=1+1", "a|b", "50%_x", "<5", "(x)", "{x};", "[x]", "a//b", "/*", "é≥"),
    *('say "x"', "back\\", "a\nb", "a\xa0b", "a&b", "table", "property", "property x", "node", "1", "]]>"),
]


@pytest.mark.parametrize("extension", EXTENSIONS)
@pytest.mark.parametrize("of_node", [False, True])
def test_an_odd_name_round_trips_or_saving_is_refused(tmp_path, extension, of_node):
    kept = set()
    for position, name in enumerate(ODD_NAMES):
        root = Node(name, ("a", "b")) if of_node else Node("A", (name, "b"))
        structure = Structure([root, Node("B", ("b",), (root.name,)), Node("C", ("c",), (root.name, "B"))])
        network, path = Network(structure, structure.uniform()), tmp_path / f"{position}{extension}"
        try:
            write_network(network, path)
        except InputError as error:
            assert repr(name) in str(error)
            assert not path.exists()
        else:
            assert read_network(path).structure.nodes == structure.nodes
            kept.add(name)
    has_labels = extension in (".xdsl", ".net", ".dne")
    assert kept >= (set(ODD_NAMES) if has_labels else {"very high", "a,b", "é≥"})


def test_a_new_xdsl_file_lists_parents_first(tmp_path):
    alarm = read_network("alarm")
    again = saved(alarm, tmp_path / "alarm.xdsl")
    assert by_name(again) == by_name(alarm)
    assert all(parent < node for node, parents in enumerate(again.structure.parents) for parent in parents)


@pytest.mark.parametrize("name", bundled.networks())
def test_every_bundled_network_loads(name):
    text = bundled.networks()[name].read_bytes()
    text = gzip.decompress(text) if text.startswith(b"\x1f\x8b") else text
    network = read_network(name)
    assert network.structure.n_nodes == text.count(b"\nvariable ")
    assert np.abs(network.structure.row_sums(network.probabilities) - 1).max() < 1e-11


def agrum_numbers(path, network):
    model = pytest.importorskip("pyagrum").loadBN(str(path))
    return {key: model.cpt(key[0])[{key[0]: key[1], **dict(key[2])}] for key in by_name(network)}


@pytest.mark.parametrize("extension", [".bif", ".bifxml", ".net"])
def test_pyagrum_and_bnparam_read_each_other(tmp_path, extension):
    network, path = read_network("insurance"), tmp_path / f"out{extension}"
    write_network(network, path)
    assert agrum_numbers(path, network) == pytest.approx(
        by_name(network), rel=1e-6
    )  # it parses 32-bit floats

    agrum = pytest.importorskip("pyagrum")
    agrum.saveBN(agrum.loadBN(str(path)), str(path))
    assert by_name(read_network(path)) == pytest.approx(by_name(network), abs=1e-5)


@pytest.mark.parametrize(("extension", "name"), [(".bif", "BIF"), (".xmlbif", "XMLBIF"), (".xdsl", "XDSL")])
def test_pgmpy_reads_what_is_written(tmp_path, extension, name):
    reader = getattr(pytest.importorskip("pgmpy.readwrite"), f"{name}Reader")
    network, path = random_network(np.random.default_rng(3), max_parents=3), tmp_path / f"out{extension}"
    write_network(network, path)
    assert by_name(from_pgmpy(reader(str(path)).get_model())) == pytest.approx(by_name(network), rel=1e-12)


def test_the_pgmpy_bridge_keeps_order_and_matches_by_name(load):
    factors = pytest.importorskip("pgmpy.factors.discrete")
    model = to_pgmpy(load(".bif", BIF))
    assert model.check_model()
    assert model.get_cpds("Fail").get_value(Fail="yes", Temp="cold", Load="mid") == 0.5
    assert from_pgmpy(model).structure.nodes == NODES
    assert from_pgmpy(model).probabilities.tolist() == NUMBERS

    model.add_cpds(factors.TabularCPD("Temp", 2, [[0.7], [0.3]], state_names={"Temp": ["cold", "hot"]}))
    assert by_name(from_pgmpy(model)) == by_name(load(".bif", BIF))
    model.add_node("Bare")
    assert from_pgmpy(model).structure.nodes[-1] == Node.open("Bare")
    with pytest.raises(InputError, match="'Bare' has no table"):
        from_pgmpy(model).require_tables(None)


@needs_shared
def test_files_of_other_tools_load_or_are_refused_by_cause():
    refused = {
        "agrum__BIFReader_file3.bif": "too short",
        "pybn__urn.bif": "state count",
        "amidst__Example.net": "continuous",
    }
    for path in [*SHARED.glob("data/formats/*"), *SHARED.glob("data/corpus/*.bif*")]:
        if path.name in refused:
            with pytest.raises(InputError, match=refused.pop(path.name)):
                read_network(path)
        else:
            assert read_network(path).has_tables
    assert not refused


@needs_shared
def test_one_network_in_two_tools_formats_has_the_same_numbers():
    def numbers(name):
        return by_name(read_network(SHARED / "data/formats" / name))

    hepar = numbers("problog__Hepar_II.xdsl")
    given = frozenset({("hepatotoxic", "present"), ("alcoholism", "absent")})
    assert hepar["THepatitis", "present", given] == pytest.approx(0.00192, abs=1e-5)
    assert hepar == pytest.approx(by_name(read_network("hepar2")), abs=1e-6)
    assert numbers("problog__child.net") == pytest.approx(by_name(read_network("child")))
    assert sorted(numbers("javabayes__dog-problem.bif").values()) == sorted(
        numbers("jayes__dog.xml").values()
    )


@pytest.mark.parametrize(("extension", "text"), [*(FILES | {".xdsl": SPECIAL, ".yaml": YAML}).items()])
def test_damaged_files_give_clean_errors_or_valid_networks(tmp_path, extension, text):
    rng, path = np.random.default_rng(7), tmp_path / f"fuzz{extension}"
    tokens = re.findall(rb"[\w.]+|\s+|.", text.encode())
    spares = [
        *tokens,
        b"\0",
        b"\xff",
        b"-1",
        b"1e999",
        b"nan",
        b"9" * 30,
        b"&a",
        b"*a",
        b"!!int",
        b"\\",
        b"?",
    ]
    rounds, refusals = 600, 0
    for _ in range(rounds):
        damaged = list(tokens)
        for _ in range(rng.integers(1, 4)):
            at, removed = rng.integers(len(damaged) + 1), rng.choice([0, 1, 1, 1, 3, 20])
            damaged[at : at + removed] = [spares[rng.integers(len(spares))]] * rng.integers(3)
        path.write_bytes(b"".join(damaged))
        try:
            network = read_network(path)
        except InputError:
            refusals += 1
            continue
        assert network.probabilities.min() >= 0
        assert np.abs(network.structure.row_sums(network.probabilities) - 1).max() < 1e-11
        if network.document and not network.decisions:
            uniform = network.structure.uniform()
            assert np.allclose(saved(network.fitted(uniform), path).probabilities, uniform)
    assert 0 < refusals < rounds
