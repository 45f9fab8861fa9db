import pytest

from cmdloom.runtime.model import Form, Parameter, replace


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: Parameter(nmae="x"), "Parameter has no field 'nmae'"),
        (lambda: replace(Parameter(), nmae="x"), "Parameter has no field 'nmae'"),
        (lambda: Form(), "Form needs the field 'handler'"),
    ],
)
def test_a_record_has_exactly_its_fields(make, message):
    with pytest.raises(TypeError, match=message):
        make()
