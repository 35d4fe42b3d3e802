"""A release's metadata in MLCommons' Croissant format."""

import re
from typing import Any

from beholder.publishing.card import citation, introduction
from beholder.publishing.layout import TABLES, describe, table_path

_TERMS = (
    *("citeAs", "column", "equivalentProperty", "extract", "field", "fileProperty", "fileObject", "fileSet", "format"),
    *("includes", "isLiveDataset", "jsonPath", "key", "md5", "parentField", "path", "recordSet", "references", "regex"),
    *("repeated", "replace", "samplingRate", "separator", "source", "subField", "transform"),
)
_CONTEXT = {
    "@language": "en",
    "@vocab": "https://schema.org/",
    "sc": "https://schema.org/",
    "cr": "http://mlcommons.org/croissant/",
    "rai": "http://mlcommons.org/croissant/RAI/",
    "dct": "http://purl.org/dc/terms/",
    "conformsTo": "dct:conformsTo",
    "data": {"@id": "cr:data", "@type": "@json"},
    "dataType": {"@id": "cr:dataType", "@type": "@vocab"},
    "examples": {"@id": "cr:examples", "@type": "@json"},
    **{term: f"cr:{term}" for term in _TERMS},
}
_TYPES = {"string": "sc:Text", "int64": "sc:Integer", "double": "sc:Float", "bool": "sc:Boolean"}
_FORMATS = {"parquet": "application/x-parquet", "csv": "text/csv"}


def describe_dataset(manifest: dict[str, Any], checksums: dict[str, str]) -> dict[str, Any]:
    files = [
        _node("cr:FileObject", path, contentUrl=path, encodingFormat=kind, sha256=checksums[path])
        for table in manifest["tables"]
        for suffix, kind in _FORMATS.items()
        for path in [table_path(table, suffix)]
    ]
    patterns = [f"{split}/*/*" for split in manifest["images_in_splits"]]
    pictures = [
        _node("cr:Field", f"stimuli/{name}", dataType=kind, source=_source("fileSet", "jpegs", fileProperty=part))
        for name, kind, part in (("image", "sc:Text", "filename"), ("content", "sc:ImageObject", "content"))
    ]
    return {
        "@context": _CONTEXT,
        "@type": "sc:Dataset",
        "conformsTo": "http://mlcommons.org/croissant/1.0",
        "name": manifest["name"],
        "alternateName": manifest["title"],
        "description": introduction(manifest),
        "version": manifest["version"],
        "datePublished": manifest["date"],
        "license": manifest["licence_url"] or manifest["licence"],
        # Until it has an address, a release is the folder that holds this file.
        "url": manifest["url"] or "./",
        "creator": {"@type": "sc:Organization", "name": manifest["creator"]},
        "citeAs": citation(manifest),
        "distribution": [*files, _node("cr:FileSet", "jpegs", includes=patterns, encodingFormat="image/jpeg")],
        "recordSet": [
            *(_records(name, table["columns"]) for name, table in manifest["tables"].items() if table["rows"]),
            _node("cr:RecordSet", "stimuli", description="The rated images, as raters saw them.", field=pictures),
        ],
    }


def _node(kind: str, name: str, **properties: object) -> dict[str, object]:
    return {"@type": kind, "@id": name, "name": name, **properties}


def _source(kind: str, name: str, **extract: str) -> dict[str, object]:
    return {kind: {"@id": name}, "extract": extract}


def _records(table: str, columns: list[str]) -> dict[str, object]:
    fields = []
    for place, column in enumerate(columns, 1):
        kind, meaning = describe(table, column) or ("string", "")
        # A question's wording would not make a valid identifier.
        name = column if re.fullmatch(r"\w+", column, re.ASCII) else f"column_{place}"
        source = _source("fileObject", table_path(table, "parquet"), column=column)
        fields.append(_node("cr:Field", f"{table}/{name}", description=meaning, dataType=_TYPES[kind], source=source))
    return _node("cr:RecordSet", table, description=TABLES[table], field=fields)
