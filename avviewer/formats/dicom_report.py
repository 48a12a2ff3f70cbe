"""A PDF as a DICOM Encapsulated PDF, which a PACS files in the study of the photos."""

import io
from collections.abc import Sequence
from datetime import datetime
from importlib.metadata import version
from pathlib import Path

import pydicom
from pydicom.dataset import Dataset, FileMetaDataset
from pydicom.uid import EncapsulatedPDFStorage, ExplicitVRLittleEndian, generate_uid

from avviewer.photo.find import is_dicom
from avviewer.photo.read import stated_patient
from avviewer.vessels.errors import UserError

_OF_PATIENT = ("PatientName", "PatientID", "PatientBirthDate", "PatientSex")
_OF_STUDY = ("StudyDate", "StudyTime", "ReferringPhysicianName", "StudyID", "AccessionNumber")
_SERIES_NUMBER, _LONGEST_ID = 900, 64  # after the camera's own series


def encapsulated(pdf: bytes, title: str, patient: str, photos: Sequence[Path]) -> bytes:
    """It joins the study of the first photo, if that is a DICOM file. Else it is a study of its own."""
    for photo in photos:
        if (stated := stated_patient(photo)) and stated != patient:
            raise UserError(
                f"{photo.name} names the patient {stated}, and the report names {patient}. A PACS could file it"
                " under the wrong person, so save it as a PDF."
            )
    headers, now, report = list(map(_header, photos)), datetime.now(), Dataset()
    first, sources = headers[0] or Dataset(), list(filter(None, headers))
    report.SpecificCharacterSet = "ISO_IR 192"
    for keyword in (*_OF_PATIENT, *_OF_STUDY):
        setattr(report, keyword, str(first.get(keyword) or ""))
    if "IssuerOfPatientID" in first:
        report.IssuerOfPatientID = first.IssuerOfPatientID
    report.PatientID = report.PatientID or patient.replace("\\", "/")[:_LONGEST_ID]
    if not first:
        report.StudyDate, report.StudyTime, report.StudyID = f"{now:%Y%m%d}", f"{now:%H%M%S}", "1"
    report.StudyInstanceUID = first.get("StudyInstanceUID") or generate_uid(None)
    report.SOPClassUID, report.SOPInstanceUID = EncapsulatedPDFStorage, generate_uid(None)
    report.Modality, report.SeriesInstanceUID, report.SeriesNumber = "DOC", generate_uid(None), _SERIES_NUMBER
    report.SeriesDescription = report.DocumentTitle = title
    report.Manufacturer, report.SoftwareVersions, report.ConversionType = "AV Viewer", version("avviewer"), "WSD"
    report.InstanceNumber, report.ContentDate, report.ContentTime = 1, f"{now:%Y%m%d}", f"{now:%H%M%S}"
    report.AcquisitionDateTime, report.BurnedInAnnotation, report.ConceptNameCodeSequence = "", "YES", []
    if references := [_reference_to(each) for each in sources if "SOPClassUID" in each and "SOPInstanceUID" in each]:
        report.SourceInstanceSequence = references
    report.MIMETypeOfEncapsulatedDocument, report.EncapsulatedDocumentLength = "application/pdf", len(pdf)
    report.EncapsulatedDocument = pdf
    report.file_meta = FileMetaDataset()
    report.file_meta.TransferSyntaxUID = ExplicitVRLittleEndian
    report.save_as(buffer := io.BytesIO(), enforce_file_format=True)
    return buffer.getvalue()


def _header(path: Path) -> Dataset | None:
    with path.open("rb") as file:
        if not is_dicom(file.read(132)):
            return None
    return pydicom.dcmread(path, stop_before_pixels=True)


def _reference_to(source: Dataset) -> Dataset:
    item = Dataset()
    item.ReferencedSOPClassUID, item.ReferencedSOPInstanceUID = source.SOPClassUID, source.SOPInstanceUID
    return item
